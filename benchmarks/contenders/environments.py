"""What the peers run on: their own Python environments, and terrace's Spark."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from benchmarks.files import CACHE, HERE, emptied, write_files
from benchmarks.measure import CannotRun, Command, measure
from terrace.project.config import Config
from terrace.project.graph import Project
from terrace.spark.launch import spark_conf, spark_environment, spark_submit, with_class_archive

THREADS = Config().spark.threads


@cache
def program(peer: str) -> Path:
    """The peer's command, installed on first use. Neither peer installs on Python 3.14."""
    pins, folder = HERE / "requirements" / f"{peer}.txt", CACHE / "environments" / peer
    installed = folder / pins.name
    if not installed.is_file() or installed.read_text() != pins.read_text():
        uv, python = os.environ.get("UV", "uv"), os.environ.get("BENCH_PYTHON", "3.13")
        try:
            subprocess.run([uv, "venv", "-q", "--no-project", "--clear", "-p", python, folder], check=True)
            subprocess.run([uv, "pip", "sync", "-q", "--compile-bytecode", "-p", folder, pins], check=True)
        except OSError, subprocess.CalledProcessError:
            remedy = "Set UV to the path of uv, and BENCH_PYTHON to that of a Python 3.13."
            raise CannotRun(f"{peer} could not be installed. {remedy}") from None
        shutil.copy(pins, installed)
    return folder / "bin" / peer


def spark_variables(root: Path, python: Path, catalog: str, small: bool = False) -> dict[str, str]:
    """Gives a peer in `root` the Spark, JARs and settings that terrace has by default."""
    config = Config()
    own = spark_conf(Project(root, config, config.environment, {}, {}), small=small)
    # Each peer saves the classes that it uses, as terrace does.
    conf = with_class_archive(own, spark_submit().parents[1], CACHE / "classes" / root.name) | {
        "spark.sql.catalogImplementation": catalog,
        "spark.sql.warehouse.dir": str(root / "warehouse"),
        # Without these, a merge of a few corrections rewrites every file that holds one.
        "spark.databricks.delta.properties.defaults.enableDeletionVectors": "true",
    }
    write_files(root, {"spark/spark-defaults.conf": "".join(f"{k} {v}\n" for k, v in conf.items())})
    return spark_environment() | {
        "SPARK_CONF_DIR": str(root / "spark"),
        "PYSPARK_PYTHON": str(python),
        "PYSPARK_DRIVER_PYTHON": str(python),
    }


def provide_metastore(root: Path) -> None:
    """Copies in an empty Hive metastore, because a real team would not create one in every build."""
    if not (template := CACHE / "metastore").is_dir():
        scratch = emptied(CACHE / "metastore.partial")
        variables = spark_variables(scratch, Path("python"), "hive")
        measure(Command([spark_submit().with_name("spark-sql"), "-e", "show databases"], scratch, variables))
        scratch.rename(template)
    if not (root / "metastore_db").is_dir():
        shutil.copytree(template / "metastore_db", root / "metastore_db")
