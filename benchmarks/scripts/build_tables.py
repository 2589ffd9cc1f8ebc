"""Builds the Delta tables of a plan, each as soon as its inputs are ready: PLAN DATE THREADS."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Semaphore
from typing import Any

from pyspark.sql import DataFrame, SparkSession

type Step = dict[str, Any]


def write(spark: SparkSession, folder: str, step: Step) -> None:
    rows = spark.read.csv(**step["csv"], header=True) if "csv" in step else spark.sql(step["query"])
    if step.get("merge"):
        spark.sql(
            f"merge into delta.`{folder}` as old using {{rows}} as new on {step['merge']} "
            "when matched then update set * when not matched then insert *",
            rows=rows,
        )
    elif step.get("append"):
        rows.where(step["append"]).write.save(folder, "delta", "append")
    else:
        rows.write.save(folder, "delta", "overwrite")


def validator(plan: dict[str, Step]) -> Callable[[str, DataFrame], None]:
    import great_expectations as gx

    source = gx.get_context(mode="ephemeral").data_sources.add_spark("spark", persist=False)
    # Threads that share a batch definition get each other's results.
    batches = {name: source.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name) for name in plan}

    def validate(name: str, rows: DataFrame) -> None:
        suite = gx.ExpectationSuite(name, plan[name]["checks"])
        result = batches[name].get_batch({"dataframe": rows}).validate(suite, result_format="BOOLEAN_ONLY")
        if not result.success:
            raise ValueError(f"{name} failed its checks: {result}")

    return validate


def main(plan_file: str, day: str, threads: str) -> None:
    plan: dict[str, Step] = json.loads(Path(plan_file).read_text().replace("RUN_DATE", day))
    spark = SparkSession.builder.getOrCreate()
    validate = validator(plan) if any(step.get("checks") for step in plan.values()) else None
    built: dict[str, Future[None]] = {}
    slots = Semaphore(int(threads))

    def build(name: str, step: Step) -> None:
        for needed in built.keys() & step.get("inputs", ()):
            built[needed].result()
        folder = str(Path("warehouse", name).resolve())
        with slots:
            write(spark, folder, step)
            if validate and step.get("checks"):
                validate(name, spark.read.load(folder, "delta"))

    with ThreadPoolExecutor(len(plan)) as pool:
        for name, step in plan.items():
            built[name] = pool.submit(build, name, step)
    for future in built.values():
        future.result()


if __name__ == "__main__":
    main(*sys.argv[1:])
