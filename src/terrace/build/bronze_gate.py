"""Decides, delivery by delivery, what staging may read. Raw keeps the rest too."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql.types import StructType

from terrace.build.context import Context
from terrace.build.control_totals import disagreements
from terrace.build.promises import at_most
from terrace.build.raw_rows import read_raw
from terrace.build.verdicts import judge_parts, publish, with_waivers
from terrace.gates.judge import Judged
from terrace.plan.arrivals import bronze_situation, feed_of
from terrace.project.sources import Source
from terrace.warehouse.ledger import Delivery
from terrace.warehouse.store import lake_store


def judge_deliveries(context: Context, source: Source, deliveries: Sequence[Delivery]) -> list[Delivery]:
    project = context.project
    situations = {delivery.id: bronze_situation(project, source, delivery) for delivery in deliveries}
    results = {
        d.id: [at_most("a readable file", source.place, 0, bool(d.unreadable), d.unreadable or "")] for d in deliveries
    }
    readable = [delivery for delivery in deliveries if not delivery.unreadable]
    for feed in source.feeds:
        own = [delivery for delivery in readable if feed_of(source, delivery) is feed]
        if feed.control and own:
            for id, problems in disagreements(context, source, feed.control, own).items():
                results[id].append(at_most("control totals", source.place, 0, len(problems), "; ".join(problems)))
    if project.suites.get(source.name) and readable:
        waivers = lake_store(project, source).waivers
        for id, judged in _judge_suite(context, source, readable).items():
            results[id] += with_waivers(judged, waivers)
    decided = []
    for delivery in deliveries:
        judged = results[delivery.id] = [_naming(delivery, each) for each in results[delivery.id]]
        verdict = {
            "status": "held" if any(each.verdict.refuses for each in judged) else "accepted",
            "judged_on": situations[delivery.id],
            "verdicts": tuple(each.verdict for each in judged if not each.verdict.passed),
            "checks": len(judged),
        }
        if verdict["status"] == "accepted":
            verdict["erased_totals"] = ()
        decided.append(delivery.model_copy(update=verdict))
    every = [each for judged in results.values() for each in judged]
    failed = [each for each in every if not each.verdict.passed]
    publish(context, source.name, every, failed + [e for e in results[deliveries[-1].id] if e.verdict.passed])
    return decided


def _judge_suite(context: Context, source: Source, deliveries: Sequence[Delivery]) -> dict[int, list[Judged]]:
    counts = {delivery.id: delivery.rows for delivery in deliveries}
    rows = read_raw(context, source, counts)
    schema = StructType([field for field in rows.schema if not field.name.startswith("_")])
    checks = context.project.suites[source.name]
    return judge_parts(checks, schema, rows, "_delivery", counts, lambda id: read_raw(context, source, {id}))


def _naming(delivery: Delivery, judged: Judged) -> Judged:
    if judged.verdict.passed:
        return judged
    message = delivery.unreadable or f"{delivery.path}: {judged.verdict.message}."
    return replace(judged, verdict=judged.verdict.model_copy(update={"message": message}))
