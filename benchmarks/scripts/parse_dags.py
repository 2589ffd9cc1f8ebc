"""Prints the seconds that a DAG file takes in a process that, like Airflow's parser, has Airflow loaded."""

import importlib
import runpy
import sys
import time

if __name__ == "__main__":
    importlib.import_module("airflow.dag_processing.processor")
    started = time.perf_counter()
    runpy.run_path(sys.argv[1])
    print(time.perf_counter() - started)
