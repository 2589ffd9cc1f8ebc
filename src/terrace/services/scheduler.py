"""Runs `airflow scheduler` with the engine's libraries already imported where tasks are forked from.

Importing them costs each build task more than a small table does.
"""

import multiprocessing
from multiprocessing import forkserver

_PRELOADED = [
    "great_expectations",
    "pyspark.sql.connect.session",
    "airflow.executors.local_executor",
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
    "airflow.dag_processing.dagbag",
    "terrace.orchestration.dags",
    "terrace.run.runner",
    "terrace.build.lake",
    "terrace.build.table",
]

if __name__ == "__main__":
    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(_PRELOADED)
        forkserver.ensure_running()

    from airflow.__main__ import main

    main()  # type: ignore[no-untyped-call]
