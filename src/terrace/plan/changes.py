"""Which tables differ from production's, or from those of a git commit."""

import subprocess
import tarfile
from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from terrace.errors import ProjectError
from terrace.plan.known import Known
from terrace.plan.logic import own_logic_of, suite_of
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.load import load_project
from terrace.project.sources import Source


def known_for(project: Project, chosen: Iterable[str]) -> Known:
    """Outside production, an input that is not chosen is read from production if its code and inputs are the same."""
    if project.is_production:
        return Known(project)
    own, production = set(chosen), Known(project.production)
    inputs = [job for job in map(project.nodes.__getitem__, project.upstream(own)) if isinstance(job, Job)]
    changed = project.downstream(job.name for job in inputs if has_new_logic(production, job))
    return Known(project, lent=frozenset(job.name for job in inputs) - changed - own)


def modified(project: Project, commit: str | None) -> set[str]:
    """New tables, and those with other code, settings or checks."""
    if commit is None:
        production = Known(project.production)
        return {name for name, node in project.nodes.items() if _differs_from_built(production, node)}
    earlier = _project_at(project, commit)
    return {
        name
        for name, node in project.nodes.items()
        if name not in earlier.nodes or _definition(project, node) != _definition(earlier, earlier.nodes[name])
    }


def has_new_logic(known: Known, job: Job) -> bool:
    state = known.table(job.name)
    return state is None or not own_logic_of(known.project, job).items() <= state.logic.items()


def _differs_from_built(known: Known, node: Node) -> bool:
    if isinstance(node, Source):
        return not known.ledger(node).deliveries
    return has_new_logic(known, node) or known.built(node.name).suite != suite_of(known.project, node)


def _definition(project: Project, node: Node) -> tuple[object, ...]:
    if isinstance(node, Source):
        checks = [(check.key, check.severity) for check in project.suites.get(node.name, ())]
        return node.declared.model_dump(exclude={"description"}), checks
    return project.database_of(node), own_logic_of(project, node), suite_of(project, node)


def _project_at(project: Project, commit: str) -> Project:
    try:
        command = ["git", "archive", "--end-of-options", commit]
        archive = subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise ProjectError("git was not found.", "Install it, or leave out --state to compare with prod.") from None
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise ProjectError(f"git cannot read {commit} ({said}).", "Give --state a branch, tag or commit.") from None
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, [member for member in files if member.isfile()])
        if not Path(folder, CONFIG_FILE).is_file():
            return replace(project, nodes={})
        try:
            return replace(load_project(Path(folder), project.environment), root=project.root)
        except ProjectError as error:
            raise ProjectError(f"the project at {commit} does not load: {error}") from None
