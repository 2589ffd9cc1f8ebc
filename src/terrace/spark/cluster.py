"""Spark's settings for what lies beyond this machine: a cluster, S3 and a shared metastore."""

import os
from pathlib import Path
from tempfile import gettempdir

from terrace.buckets import SCHEMES
from terrace.credentials import reveal
from terrace.errors import PlatformError
from terrace.project.graph import Project
from terrace.spark.jars import POSTGRESQL, S3A
from terrace.warehouse.layout import catalog_folder
from terrace.warehouse.privacy import close

_ONE_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    # Any user of the machine can reach a port on loopback.
    "spark.authenticate": "true",
    # Quicker, but a task that dies as it commits leaves files behind, and only a cluster carries on after that.
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
}


def cluster_conf(project: Project) -> dict[str, str]:
    settings = project.config.spark
    place = {} if settings.is_on_cluster else _ONE_MACHINE | {"spark.local.dir": str(_private_scratch())}
    return {"spark.master": reveal(settings.master), **place, **_s3_conf(project), **_metastore_conf(project)}


def packages_of(project: Project) -> list[str]:
    settings = project.config.spark
    urls = [source.declared.jdbc.url for source in project.sources if source.declared.jdbc]
    urls += [reveal(settings.metastore.url)] if settings.metastore else []
    needed = [S3A] * _uses_s3(project) + [POSTGRESQL] * any(url.startswith("jdbc:postgresql:") for url in urls)
    # A package of the user's own replaces ours of another version.
    return list({package.rpartition(":")[0]: package for package in (*needed, *settings.packages)}.values())


def _private_scratch() -> Path:
    """Spark's own default leaves shuffled rows readable by every user."""
    close(folder := Path(gettempdir(), f"terrace-spark-{os.geteuid()}"))
    if folder.lstat().st_uid != os.geteuid():
        raise PlatformError(f"{folder} belongs to another user.", "Have it removed, or set TMPDIR.")
    return folder


def _uses_s3(project: Project) -> bool:
    locations = project.config.locations
    places = [locations.warehouse, *(source.declared.delta or "" for source in project.sources)]
    return any(place.startswith(SCHEMES) for place in places) or bool(locations.s3.model_fields_set)


def _s3_conf(project: Project) -> dict[str, str]:
    if not _uses_s3(project):
        return {}
    s3 = project.config.locations.s3
    values = {
        "endpoint": s3.endpoint,
        "path.style.access": s3.endpoint and "true",
        "endpoint.region": s3.region,
        "access.key": s3.access_key,
        "secret.key": s3.secret_key,
    }
    conf = {f"spark.hadoop.fs.s3a.{key}": reveal(value) for key, value in values.items() if value}
    return conf | {"spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem"}


def _metastore_conf(project: Project) -> dict[str, str]:
    if (metastore := project.config.spark.metastore) is None:
        return {}
    url = reveal(metastore.url)
    hive = {"hive.metastore.uris": url}
    if url.startswith("jdbc:"):
        hive = {
            "javax.jdo.option.ConnectionURL": url,
            "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
            "javax.jdo.option.ConnectionUserName": reveal(metastore.user or ""),
            "javax.jdo.option.ConnectionPassword": reveal(metastore.password or ""),
            # Spark ships no schema tool, so an empty database gets its tables on first use.
            "datanucleus.schema.autoCreateAll": "true",
            # All at once, because a table that is made inside a transaction deadlocks with it.
            "datanucleus.autoStartMechanism": "MetaData",
            "datanucleus.autoStartMetaDataFiles": "/package.jdo",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.try.direct.sql": "false",
        }
    return {
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": str(catalog_folder(project) / "databases"),
        **{f"spark.hadoop.{key}": value for key, value in hive.items()},
    }
