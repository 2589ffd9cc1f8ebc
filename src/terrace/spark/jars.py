"""Delta's JARs: fetched once from Maven Central or the user's mirror, then used from a cache."""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from filelock import FileLock

from terrace.errors import PlatformError

DELTA = "io.delta:delta-spark_4.1_2.13:4.3.0"
MIRROR_VARIABLE = "DEFAULT_ARTIFACT_REPOSITORY"
# The rest of the dependency tree is already in Spark, and a second copy would shadow Spark's.
_NEEDED = ("io.delta_*.jar", "io.unitycatalog_*.jar")

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "terrace"


def delta_jars(submit: Path, environment: Mapping[str, str], ivy_settings: str | None) -> list[Path]:
    folder = cache_folder() / DELTA.replace(":", "-")
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            _fetch(folder, submit, environment, ivy_settings)
    return sorted(folder.glob("*.jar"))


def maven_mirror(settings: Path) -> str | None:
    """The mirror that a Maven `settings.xml` gives for Central."""
    if settings.is_file():
        for mirror in ElementTree.parse(settings).iterfind("{*}mirrors/{*}mirror"):
            covers = {name.strip() for name in mirror.findtext("{*}mirrorOf", "").split(",")}
            if covers & {"*", "central", "external:*"} and "!central" not in covers:
                return mirror.findtext("{*}url", "").strip()
    return None


def _fetch(folder: Path, submit: Path, environment: Mapping[str, str], ivy_settings: str | None) -> None:
    logger.warning("Fetching Delta's JARs. This happens once.")
    mirror = os.environ.get(MIRROR_VARIABLE) or maven_mirror(Path.home() / ".m2" / "settings.xml")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        script, kept = Path(scratch, "nothing.py"), Path(scratch, "kept")
        script.touch()
        settings = ["--conf", f"spark.jars.ivySettings={ivy_settings}"] if ivy_settings else []
        done = subprocess.run(
            [str(submit), "--packages", DELTA, "--conf", f"spark.jars.ivy={scratch}", *settings, str(script)],
            env={**os.environ, **environment, **({MIRROR_VARIABLE: mirror} if mirror else {})},
            capture_output=True,
            check=False,
        )
        if done.returncode:
            log = folder.parent / "fetch.log"
            log.write_bytes(done.stdout + done.stderr)
            remedy = f"Check the network, or set {MIRROR_VARIABLE} to your Maven mirror. Details are in {log}."
            raise PlatformError(f"could not fetch {DELTA}.", remedy)
        kept.mkdir()
        for pattern in _NEEDED:
            for jar in Path(scratch, "jars").glob(pattern):
                shutil.move(jar, kept)
        kept.rename(folder)
