"""Reads a user's YAML or JSON into a validated model, with errors that point at the line."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, RootModel, ValidationError

from terrace.errors import ProjectError, suggest
from terrace.names import PLAIN_NAME


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


type KeyPath = tuple[str | int, ...]
type Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]
type Columns = Annotated[Words, Field(min_length=1)]


class Declared(BaseModel):
    """Something that a user wrote: frozen, and with no unknown key."""

    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True, slots=True)
class Document:
    file: str
    data: Any
    lines: Mapping[KeyPath, int]

    def place(self, *keys: str | int) -> str:
        found: KeyPath = ()
        for key in keys:
            # Pydantic's paths also name the branches of a union, which are not in the file.
            if (*found, key) in self.lines:
                found = (*found, key)
        return f"{self.file}:{self.lines.get(found, 1)}"

    def validate[Model: BaseModel](self, model: type[Model], defaults: Mapping[str, Any] | None = None) -> Model:
        data = {} if self.data is None else self.data
        try:
            return model.model_validate({**defaults, **data} if defaults and isinstance(data, dict) else data)
        except ValidationError as error:
            # A misspelt key also shows as a missing one, and the misspelling is the better clue.
            problem = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
            keys, place = problem["loc"], self.place(*problem["loc"])
            if problem["type"] == "extra_forbidden":
                remedy = suggest(str(keys[-1]), _known_keys(model) - {keys[-1]}, "Remove it.")
                raise ProjectError(f"`{keys[-1]}` is not a key that belongs here.", remedy, place) from None
            if problem["type"] == "missing":
                raise ProjectError(f"`{keys[-1]}` is missing.", "Add it.", place) from None
            name = ".".join(str(key) for key in keys if any(key in path for path in self.lines))
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            raise ProjectError(f"`{name}`: {message}." if name else f"{message}.", place=place) from None


def read_text(root: Path, path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        place = f"{path.relative_to(root)}:{line}"
        raise ProjectError("the file is not UTF-8 text.", "Save it as UTF-8.", place) from None


def read_document(root: Path, path: Path) -> Document:
    file, text = path.relative_to(root).as_posix(), read_text(root, path)
    if path.suffix != ".json":
        return parse_yaml(file, text)
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise ProjectError(f"not valid JSON: {error.msg}.", "Correct it.", f"{file}:{error.lineno}") from None
    # JSON is nearly YAML, which is near enough to find its lines.
    return Document(file, data, parse_yaml(file, json.dumps(data) if "\\ud" in text else text.expandtabs()).lines)


def read_named[Model: BaseModel](root: Path, file: str, model: type[Model]) -> dict[str, tuple[Model, Document]]:
    """The entries of an optional file that maps names to declarations."""
    if not (root / file).is_file():
        return {}
    document = read_document(root, root / file)
    entries = document.validate(RootModel[dict[Annotated[str, Field(pattern=PLAIN_NAME)], model]]).root  # type: ignore[valid-type]
    return {name: (entry, document) for name, entry in entries.items()}


def parse_yaml(file: str, text: str, first_line: int = 1) -> Document:
    loader = yaml.CSafeLoader(text)
    try:
        node = loader.get_single_node()
        lines: dict[KeyPath, int] = {(): first_line}
        if node is None:
            return Document(file, None, lines)
        _note_lines(file, node, (), first_line, lines)
        return Document(file, loader.construct_object(node, deep=True), lines)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ProjectError(
            f"not valid YAML: {getattr(error, 'problem', error)}.",
            "Check the indentation, and put quotes round text that holds `: ` or starts with `{` or `*`.",
            f"{file}:{first_line + (mark.line if mark else 0)}",
        ) from None


def _note_lines(file: str, node: yaml.Node, path: KeyPath, first_line: int, lines: dict[KeyPath, int]) -> None:
    children: Sequence[tuple[str | int, yaml.Node, yaml.Node]] = ()
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]
    for key, start, value in children:
        line = first_line + start.start_mark.line
        if (*path, key) in lines:
            raise ProjectError(f"`{key}` is given twice.", "Keep one.", f"{file}:{line}")
        lines[*path, key] = line
        _note_lines(file, value, (*path, key), first_line, lines)


def _known_keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", {})}
