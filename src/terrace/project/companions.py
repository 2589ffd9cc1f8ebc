"""The tables that a staging job's declaration asks for beside its own: `_latest` and `_fates`."""

from collections.abc import Iterator
from dataclasses import replace

from terrace.fingerprint import fingerprint
from terrace.names import quoted
from terrace.project.jobs import FATE, Companion, Declaration, Job


def companions_of(job: Job) -> Iterator[Job]:
    declared = job.declared
    if latest := declared.latest:
        per, order = ", ".join(map(quoted, latest.per)), ", ".join(f"{quoted(name)} desc" for name in latest.by)
        ranked = f"select *, rank() over (partition by {per} order by {order}) as _rank from {job.name}"
        own = Declaration(
            description=f"The rows of {job.name} from the latest statement of each {', '.join(latest.per)}.",
            grain=declared.grain,
            date=declared.date,
        )
        yield _companion(job, "latest", own, f"select * except (_rank) from ({ranked}) where _rank = 1")
    if declared.fates:
        own = Declaration(
            description=f"One row per {', '.join(declared.fates)} and fate: how many raw rows of {job.name} met it.",
            grain=(*declared.fates, FATE),
        )
        yield _companion(job, "fates", own, None)


def _companion(job: Job, kind: Companion, declared: Declaration, query: str | None) -> Job:
    code = replace(
        job.code,
        fingerprint=fingerprint(query, declared.grain),
        tables={job.name: job.code.header.lines.get((kind,), 1)},
        parameters={},
        unrepeatable={},
        query=query,
    )
    owned = declared.model_copy(update={"owner": job.declared.owner})
    return replace(job, name=f"{job.name}_{kind}", declared=owned, code=code, companion=kind)
