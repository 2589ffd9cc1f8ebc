"""Which files in the landing folder are new to a source, and which deliveries await the bronze gate."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.names import counted
from terrace.project.graph import Project
from terrace.project.patterns import compile_pattern
from terrace.project.sources import Feed, Source
from terrace.warehouse.delta_log import DeltaLog
from terrace.warehouse.layout import lake_folder, own_lake_folder
from terrace.warehouse.ledger import Delivery, FileStamp, Ledger, Pull
from terrace.warehouse.store import lake_store

_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload", "._copying_", "~")


@dataclass(frozen=True, slots=True)
class Arrival:
    """A file that may be new. Only its hash can tell, and `earlier` is the last delivery at its path."""

    path: str
    file: Path
    stamp: FileStamp
    pattern: int
    feed: Feed
    earlier: Delivery | None
    pull: Pull | None = None

    @property
    def options(self) -> str:
        return fingerprint(self.feed.read_options.model_dump(exclude_defaults=True))

    @property
    def is_new(self) -> bool:
        earlier = self.earlier
        if earlier is None:
            return True
        is_misread = earlier.options != self.options and earlier.status != "expired"
        return is_misread or (earlier.stamp != self.stamp and earlier.hash != hash_of(self.file))


def stamp_of(file: Path) -> FileStamp:
    status = file.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def hash_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def loads_here(project: Project, source: Source) -> bool:
    """False where another environment's lake is read in place."""
    return lake_folder(project, source) == own_lake_folder(project, source)


def find_arrivals(project: Project, source: Source, ledger: Ledger) -> list[Arrival]:
    if not loads_here(project, source):
        return []
    latest, arrivals = ledger.latest, []
    for path, (index, feed) in sorted(landed_files(project, source).items()):
        file = project.landing_path / path
        # A sender can rename a file between our listing it and looking at it.
        with suppress(FileNotFoundError):
            arrivals.append(Arrival(path, file, stamp_of(file), index, feed, latest.get(path)))
    return [arrival for arrival in arrivals if arrival.is_new or _has_new_stamp(arrival)]


def landed_files(project: Project, source: Source) -> dict[str, tuple[int, Feed]]:
    """Each of the source's files, with the first pattern that it matches and that pattern's position."""
    manifests, found = [feed.control for feed in source.feeds if feed.control], dict[str, tuple[int, Feed]]()
    for index, feed in enumerate(source.feeds if source.declared.files else ()):
        pattern = compile_pattern(feed.pattern)
        for path in _paths(project.landing_path, pattern.folder):
            if pattern.regex.fullmatch(path) and not any(each.is_manifest(path) for each in manifests):
                found.setdefault(path, (index, feed))
    return found


def stray_notices(project: Project) -> list[str]:
    """A file that lies among a source's own, under a name that no pattern matches, would be left out unseen."""
    feeds = [feed for source in project.sources if source.declared.files for feed in source.feeds]
    patterns = [compile_pattern(feed.pattern) for feed in feeds]
    paths = {path for folder in {each.folder for each in patterns} for path in _paths(project.landing_path, folder)}
    matched = {path for path in paths if any(each.regex.fullmatch(path) for each in patterns)}
    kinds = {(path.rpartition("/")[0].partition("/")[0], Path(path).suffix) for path in matched}
    strays = sorted(
        path
        for path in paths - matched
        if (path.rpartition("/")[0].partition("/")[0], Path(path).suffix) in kinds and "codebook" not in path
        if not any(feed.control and feed.control.is_manifest(path) for feed in feeds)
    )
    if not strays:
        return []
    return [f"No source's `files` matches {counted(len(strays), 'file')} in the landing folder, such as {strays[0]}."]


def latest_commit(project: Project, source: Source) -> tuple[int, str]:
    """A `delta` source's version, and a hash that also tells it from that version of a table made again."""
    log = DeltaLog(project.located(source.declared.delta or ""))
    if (version := log.latest_version()) < 0:
        raise ProjectError(f"there is no Delta table at {log.folder}.", "Correct `delta`.", source.place)
    return version, fingerprint(source.declared.delta, version, hash_of(log.entry(version)))


def has_new_commit(project: Project, source: Source, ledger: Ledger) -> bool:
    if not (source.declared.delta and source.declared.is_in_place and loads_here(project, source)):
        return False
    return latest_commit(project, source)[1] != ledger.last_commit


def feed_of(source: Source, delivery: Delivery) -> Feed | None:
    if not source.declared.files:
        return source.feeds[0]
    return next((f for f in source.feeds if compile_pattern(f.pattern).regex.fullmatch(delivery.path)), None)


def bronze_situation(project: Project, source: Source, delivery: Delivery) -> str:
    """Everything but the rows that the bronze gate's verdict on a delivery depends on."""
    feed = feed_of(source, delivery)
    control = feed.control if feed else None
    manifest = project.landing_path / control.path_for(delivery.path) if control else None
    return fingerprint(
        control and control.model_dump(),
        hash_of(manifest) if manifest and manifest.is_file() else None,
        [(check.key, check.severity) for check in project.suites.get(source.name, ())],
        len(lake_store(project, source).waivers),
    )


def awaiting_gate(project: Project, source: Source, ledger: Ledger) -> list[Delivery]:
    """An accepted delivery stays accepted. A held one is judged again when something that could clear it changes."""
    if not loads_here(project, source):
        return []
    held = [d for d in ledger.blocking if d.judged_on != bronze_situation(project, source, d)]
    return [delivery for delivery in ledger.deliveries if delivery.status == "unjudged"] + held


def overdue(source: Source, ledger: Ledger, as_of: date) -> str | None:
    freshness = source.declared.freshness
    last = max((delivery.date for delivery in ledger.deliveries if delivery.is_usable), default=None)
    if freshness is None or last is None or (as_of - last).days <= freshness.days:
        return None
    return (
        f"freshness: the last good delivery is dated {last}, {counted((as_of - last).days, 'day')} before {as_of}, "
        f"and {source.place} allows {freshness.days}. Ask the sender for the missing delivery."
    )


def _has_new_stamp(arrival: Arrival) -> bool:
    return arrival.earlier is not None and arrival.earlier.stamp != arrival.stamp


def _paths(landing: Path, folder: str) -> Iterator[str]:
    for parent, folders, names in (landing / folder).walk(follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        prefix = "".join(f"{part}/" for part in parent.relative_to(landing).parts)
        for name in names:
            if not name.startswith((".", "~$")) and not name.lower().endswith(_UNFINISHED):
                yield prefix + name
