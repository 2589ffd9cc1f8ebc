"""How a Spark JVM is started, for one run or as the warm server."""

import os
import re
import sys
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from terrace.credentials import reveal
from terrace.fingerprint import fingerprint
from terrace.project.graph import Project
from terrace.spark.cluster import cluster_conf, packages_of
from terrace.spark.jars import DELTA, jars_of
from terrace.spark.java import require_java
from terrace.warehouse.durable import replace_file

# Results depend on these, so they are also set on a Spark that someone else started.
SESSION_CONF = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.variable.substitute": "false",
    "spark.sql.debug.maxToStringFields": "1000000",
    "spark.sql.maxMetadataStringLength": "1000000",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
}
_DELTA_CONF = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
}
_OPTIONS, _CLASS_PATH = "spark.driver.extraJavaOptions", "spark.driver.extraClassPath"
_JARS, _IVY = "spark.jars", "spark.jars.ivySettings"
_JAVA_OPTIONS = "-XX:+UseParallelGC -Duser.timezone=UTC"
# A small run ends before the optimising compiler, or generated code, has paid for itself.
_SMALL_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
_SMALL_CONF = {"spark.sql.codegen.wholeStage": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN"}


def spark_conf(project: Project, delta: bool = True, small: bool = False) -> dict[str, str]:
    """A build reads and writes plain Parquet files, so only queries by name need `delta`."""
    settings = project.config.spark
    # A run's own JVM also registers its tables in a metastore.
    delta = delta or settings.metastore is not None
    own = {
        key: str(value).lower() if isinstance(value, bool) else reveal(str(value))
        for key, value in settings.conf.items()
    }
    conf = {
        "spark.app.name": "terrace",
        "spark.driver.memory": settings.memory,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.catalogImplementation": "in-memory",
        "spark.sql.warehouse.dir": str(project.runtime_path / "spark-warehouse"),
        "spark.sql.shuffle.partitions": "200" if settings.is_on_cluster else str(4 * (os.process_cpu_count() or 1)),
        # The lake's files are dense, so even a few megabytes are worth sharing between cores.
        "spark.sql.files.openCostInBytes": "512k",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
        **cluster_conf(project),
        **SESSION_CONF,
        **(_DELTA_CONF if delta else {}),
        **(_SMALL_CONF if small else {}),
        **own,
    }
    options = (_JAVA_OPTIONS, _SMALL_JAVA_OPTIONS * small, own.get(_OPTIONS))
    fetch = partial(jars_of, submit=spark_submit(), environment=spark_environment(), ivy_settings=own.get(_IVY))
    jars = [jar for package in (*[DELTA] * delta, *packages_of(project)) for jar in fetch(package)]
    if settings.is_on_cluster:
        conf[_JARS] = ",".join(filter(None, (*(jar.as_uri() for jar in jars), own.get(_JARS))))
    conf[_OPTIONS] = " ".join(filter(None, options))
    conf[_CLASS_PATH] = os.pathsep.join(filter(None, (*map(str, jars), own.get(_CLASS_PATH))))
    return conf


def write_properties(conf: Mapping[str, str], path: Path) -> None:
    """Any user of a machine can read a command line, so settings with secrets go in a private file."""

    def escaped(text: str) -> str:
        return re.sub(r"[\\\s=:#!]", lambda found: f"\\u{ord(found[0]):04x}", text)

    replace_file(path, "".join(f"{escaped(key)}={escaped(value)}\n" for key, value in conf.items()), mode=0o600)


def with_class_archive(conf: dict[str, str], spark_home: Path, folder: Path) -> dict[str, str]:
    """Has the JVM save its parsed classes when it first exits, and map them on every later start."""
    java, version = require_java()
    if version < 21:
        return conf
    # Spark lists one JAR twice, which voids an archive unless all of its JARs come before the repeat.
    class_path = os.pathsep.join(filter(None, (conf[_CLASS_PATH], str(spark_home / "jars" / "*"))))
    archive = folder / f"classes-{fingerprint(java, class_path)}.jsa"
    archive.parent.mkdir(parents=True, exist_ok=True)
    options = f'-XX:+AutoCreateSharedArchive "-XX:SharedArchiveFile={archive}" -Xlog:cds*=off'
    return conf | {_CLASS_PATH: class_path, _OPTIONS: f"{options} {conf[_OPTIONS]}"}


def spark_environment(on_cluster: bool = False) -> dict[str, str]:
    """Variables to add to a JVM's environment."""
    # On a cluster, executors must reach the driver, and may keep their Python elsewhere.
    local = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    return {
        **({"PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", sys.executable)} if on_cluster else local),
        "SPARK_HOME": str(spark_submit().parents[1]),
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        # Java spells file names in the locale's encoding.
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }


def spark_submit() -> Path:
    spec = find_spec("pyspark")
    assert spec and spec.origin
    return Path(spec.origin).parent / "bin" / "spark-submit"


def spark_log(project: Project) -> Path:
    return project.runtime_path / "logs" / "spark.log"
