"""Reads a PySpark job from its syntax tree, so that listing and planning never import it."""

import ast
import inspect
from collections.abc import Collection, Iterator
from pathlib import Path

from terrace.errors import ProjectError, suggest
from terrace.fingerprint import fingerprint
from terrace.project.documents import Document, KeyPath, read_text
from terrace.project.jobs import JobCode
from terrace.project.outside import refuse_detours, unrepeatable_calls
from terrace.rulebook import Rule

_DOCUMENTED = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def read_python_job(root: Path, path: Path, settings: Collection[str]) -> JobCode:
    file, module = path.relative_to(root).as_posix(), _parse(root, path)
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    if path.stem not in functions:
        remedy = suggest(path.stem, functions, "A file that only holds shared code starts its name with `_`.")
        raise ProjectError(f"the file has no function named {path.stem}, after its table.", remedy, f"{file}:1")
    function = functions[path.stem]
    header = _take_header(file, module, function)
    parameters = {arg.arg: arg.lineno for arg in (*function.args.args, *function.args.kwonlyargs)}
    modules = _with_imports(root, path, module)
    trees = {path.relative_to(root).as_posix(): tree for path, tree in modules.items()}
    for name, tree in trees.items():
        refuse_detours(name, tree)
    return JobCode(
        packages=frozenset(file.relative_to(root).parts[0].removesuffix(".py") for file in modules),
        header=header,
        fingerprint=fingerprint([_logic(tree) for tree in modules.values()]),
        tables={name: line for name, line in parameters.items() if name not in settings},
        parameters={name: line for name, line in parameters.items() if name in settings},
        unrepeatable=dict(found for name, tree in trees.items() for found in unrepeatable_calls(name, tree)),
    )


def _parse(root: Path, path: Path) -> ast.Module:
    try:
        return ast.parse(read_text(root, path))
    except SyntaxError as error:
        place = f"{path.relative_to(root)}:{error.lineno}"
        raise ProjectError(f"not valid Python: {error.msg}.", "Correct it.", place) from None


def _take_header(file: str, module: ast.Module, function: ast.FunctionDef) -> Document:
    """Reads the `@table` call, and removes it from the tree so that a new owner is no change of logic."""
    calls = [
        decorator
        for decorator in function.decorator_list
        if isinstance(decorator, ast.Call) and ast.unparse(decorator.func) in ("table", "terrace.table")
    ]
    if not calls:
        remedy = 'Put `@table(grain=["..."])` above it, from `terrace`.'
        raise Rule.GRAIN.broken(f"{function.name} declares no grain.", remedy, f"{file}:{function.lineno}")
    function.decorator_list.remove(calls[0])
    constants = {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}
    data: dict[str, object] = {"description": inspect.cleandoc(ast.get_docstring(function) or "")}
    lines: dict[KeyPath, int] = {(): calls[0].lineno}
    for keyword in calls[0].keywords:
        key = keyword.arg or "**"
        lines[key,] = keyword.lineno
        try:
            data[key] = ast.literal_eval(constants.get(ast.unparse(keyword.value), keyword.value))
        except ValueError:
            cause = f"`{key}` is computed, but terrace reads a declaration without running the file."
            raise ProjectError(cause, "Write the value out.", f"{file}:{keyword.lineno}") from None
    return Document(file, data, lines)


def _with_imports(root: Path, path: Path, module: ast.Module) -> dict[Path, ast.Module]:
    modules, waiting = {path: module}, [path]
    while waiting:
        importer = waiting.pop()
        for imported in sorted(set(_imported_files(root, importer, modules[importer])) - modules.keys()):
            modules[imported] = _parse(root, imported)
            waiting.append(imported)
    return modules


def _imported_files(root: Path, path: Path, module: ast.Module) -> Iterator[Path]:
    # Importing the job itself runs the `__init__.py` of each folder above it.
    names = [path.parent.relative_to(root).parts]
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            names += [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(root).parts[: -node.level] if node.level else ()
            parent = (*package, *(node.module.split(".") if node.module else ()))
            names += [(*parent, alias.name) for alias in node.names]
    for parts in {name[:length] for name in names for length in range(1, len(name) + 1)}:
        stem = root.joinpath(*parts)
        yield from (file for file in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py") if file.is_file())


def _logic(module: ast.Module) -> str:
    for node in ast.walk(module):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.dump(module)
