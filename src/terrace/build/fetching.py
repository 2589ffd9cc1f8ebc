"""Calls a source's own function, and puts the files that it writes in the landing folder."""

import inspect
from pathlib import Path
from tempfile import TemporaryDirectory

from terrace.build.context import Context
from terrace.build.job_code import module_of
from terrace.errors import PlatformError, ProjectError, TerraceError
from terrace.plan.arrivals import hash_of
from terrace.project.patterns import compile_pattern
from terrace.project.sources import Source
from terrace.warehouse.durable import copy_file


def fetch(context: Context, source: Source) -> None:
    """Nothing lands unless the function ends well, so a broken download is never taken for a delivery."""
    project, loaded = context.project, context.known.ledger(source).latest
    module, _, name = (source.declared.fetch or "").rpartition(".")
    try:
        function = getattr(module_of(project.root, module, {module.partition(".")[0]}, context), name)
    except (ImportError, AttributeError) as error:
        remedy = "Name a function by its module, such as jobs._feeds.download."
        raise ProjectError(f"`fetch` cannot be imported: {error}.", remedy, source.place) from None
    offered = {"as_of": context.request.as_of, "loaded": frozenset(loaded)}
    with TemporaryDirectory(prefix="terrace-") as folder:
        try:
            function(
                Path(folder), **{key: offered[key] for key in inspect.signature(function).parameters & offered.keys()}
            )
        except TerraceError:
            raise
        except Exception as error:
            raise PlatformError(f"{name} raised {type(error).__name__}: {error}.", "Run again.", source.place) from None
        files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
        if files and not any(
            compile_pattern(feed.pattern).regex.fullmatch(path) for feed in source.feeds for path in files
        ):
            cause = f"{name} wrote {min(files)}, which does not match {' or '.join(source.origins)}."
            raise ProjectError(cause, "Write each file at its path under the landing folder.", source.place)
        for path, file in files.items():
            if path not in loaded or loaded[path].hash != hash_of(file):
                copy_file(file, project.landing_path / path)
