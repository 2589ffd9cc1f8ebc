"""Checks for a Java that Spark supports, before Spark fails with a stack trace."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from terrace.errors import ProjectError

SUPPORTED = (17, 21)
_REMEDY = "Install Java 21 or 17 (such as the package openjdk-21-jre-headless), or point JAVA_HOME at one."


def require_java() -> tuple[Path, int]:
    """The Java that Spark will use, and its version."""
    home = os.environ.get("JAVA_HOME")
    found = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if found is None:
        raise ProjectError(f"JAVA_HOME ({home}) holds no Java." if home else "Java was not found.", _REMEDY)
    java = Path(found).resolve()
    release = java.parents[1] / "release"
    # The release file answers without starting a JVM, but a launcher script has none.
    text = release.read_text() if release.is_file() else _ask(java)
    version = re.search(r'(?:JAVA_VERSION=|version )"(?:1\.)?(\d+)', text)
    if version is None:
        raise ProjectError(f"{found} does not start a Java.", _REMEDY)
    if int(version[1]) not in SUPPORTED:
        raise ProjectError(f"Spark does not run on Java {version[1]}.", _REMEDY)
    return java, int(version[1])


def _ask(java: Path) -> str:
    return subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
