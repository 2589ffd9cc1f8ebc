"""Makes a new project's folders and files."""

from pathlib import Path

from terrace.errors import ProjectError
from terrace.project.config import CONFIG_FILE
from terrace.project.layers import Layer

_HERE = Path(__file__).parent
_EXAMPLE_FOLDERS = ("conf", "jobs", "expectations", "samples")


def create_project(folder: Path, examples: bool) -> None:
    # A wheel carries the reference project. In a checkout, that project is the repository itself.
    reference = _HERE / "reference" if (_HERE / "reference").is_dir() else _HERE.parents[2]
    files = {
        CONFIG_FILE: _HERE / "templates/terrace.yml",
        ".gitignore": _HERE / "templates/gitignore",
    }
    for name in ("dags", *(_EXAMPLE_FOLDERS if examples else ())):
        found = (path for path in (reference / name).rglob("*") if path.is_file() and path.suffix != ".pyc")
        files |= {path.relative_to(reference).as_posix(): path for path in found}
    if clashes := [name for name in files if name != ".gitignore" and (folder / name).exists()]:
        raise ProjectError(f"{folder / clashes[0]} already exists.", "Choose another folder; nothing was written.")
    if folder.is_file():
        raise ProjectError(f"{folder} is a file.", "Choose a folder.")
    for name in ("landing", "expectations", *(layer.folder for layer in Layer)):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # Appending keeps what a repository already ignores.
        with (folder / name).open("ab") as stream:
            stream.write(b"\n" * bool(stream.tell()) + source.read_bytes())
