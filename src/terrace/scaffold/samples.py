"""Fills the landing folder from the project's generators: each `samples/*.py` that has `write_demo(landing)`."""

import runpy
import sys
import tempfile
from pathlib import Path

from terrace.errors import ProjectError
from terrace.project.graph import Project
from terrace.warehouse.durable import copy_file
from terrace.warehouse.store import load_ledger


def write_samples(project: Project) -> int:
    sys.path.insert(0, str(project.root))
    modules = [runpy.run_path(str(path)) for path in sorted((project.root / "samples").glob("[!_]*.py"))]
    generators = [module["write_demo"] for module in modules if "write_demo" in module]
    if not generators:
        remedy = "`terrace init DIR --examples` makes a project that has."
        raise ProjectError("this project has no generators of sample feeds.", remedy)
    with tempfile.TemporaryDirectory() as scratch:
        for generate in generators:
            generate(Path(scratch))
        made = _files(Path(scratch))
        delivered = {
            delivery.path for source in project.sources for delivery in load_ledger(project, source).deliveries
        }
        present = _files(project.landing_path)
        changed = {
            name for name in made.keys() & present.keys() if made[name].read_bytes() != present[name].read_bytes()
        }
        if real := sorted((delivered | present.keys()) - made.keys() | changed):
            cause = f"this project has data of its own ({real[0]}), and made-up rows would mix with it."
            raise ProjectError(cause, "Run `terrace demo` outside the project.")
        for name in made.keys() - present.keys():
            copy_file(made[name], project.landing_path / name)
    return len(made)


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*") if path.is_file()}
