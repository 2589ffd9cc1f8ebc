"""JARs: fetched once from Maven Central or the user's mirror, then used from a cache."""

import logging
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from filelock import FileLock

from terrace.errors import PlatformError

DELTA = "io.delta:delta-spark_4.1_2.13:4.3.0"
S3A = "org.apache.hadoop:hadoop-aws:3.4.2"
POSTGRESQL = "org.postgresql:postgresql:42.7.11"
MIRROR_VARIABLE = "DEFAULT_ARTIFACT_REPOSITORY"
_DELTA_NEEDS = ("io.delta_", "io.unitycatalog_")

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "terrace"


def jars_of(package: str, submit: Path, environment: Mapping[str, str], ivy_settings: str | None) -> list[Path]:
    folder = cache_folder() / package.replace(":", "-")
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            _fetch(package, folder, submit, environment, ivy_settings)
    return sorted(folder.glob("*.jar"))


def maven_mirror(settings: Path) -> str | None:
    """The mirror that a Maven `settings.xml` gives for Central."""
    if settings.is_file():
        for mirror in ElementTree.parse(settings).iterfind("{*}mirrors/{*}mirror"):
            covers = {name.strip() for name in mirror.findtext("{*}mirrorOf", "").split(",")}
            if covers & {"*", "central", "external:*"} and "!central" not in covers:
                return mirror.findtext("{*}url", "").strip()
    return None


def _fetch(package: str, folder: Path, submit: Path, environment: Mapping[str, str], ivy_settings: str | None) -> None:
    logger.warning("Fetching %s. This happens once.", package)
    mirror = os.environ.get(MIRROR_VARIABLE) or maven_mirror(Path.home() / ".m2" / "settings.xml")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        script, kept = Path(scratch, "nothing.py"), Path(scratch, "kept")
        script.touch()
        settings = ["--conf", f"spark.jars.ivySettings={ivy_settings}"] if ivy_settings else []
        done = subprocess.run(
            [str(submit), "--packages", package, "--conf", f"spark.jars.ivy={scratch}", *settings, str(script)],
            env={**os.environ, **environment, **({MIRROR_VARIABLE: mirror} if mirror else {})},
            capture_output=True,
            check=False,
        )
        if done.returncode:
            log = folder.parent / "fetch.log"
            log.write_bytes(done.stdout + done.stderr)
            remedy = f"Check the network, or set {MIRROR_VARIABLE} to your Maven mirror. Details are in {log}."
            raise PlatformError(f"could not fetch {package}.", remedy)
        kept.mkdir()
        # A second copy of a library that Spark has would shadow Spark's.
        in_spark = {_artifact(jar.name) for jar in submit.parents[1].glob("jars/*.jar")}
        for jar in Path(scratch, "jars").glob("*.jar"):
            is_new = _artifact(jar.name.partition("_")[2]) not in in_spark
            if is_new and (package != DELTA or jar.name.startswith(_DELTA_NEEDS)):
                jar.rename(kept / jar.name)
        kept.rename(folder)


def _artifact(file: str) -> str:
    return re.split(r"-\d", file)[0]
