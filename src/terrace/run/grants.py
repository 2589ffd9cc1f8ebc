"""Applies `conf/access.yml` to a warehouse on a disk."""

from terrace.access.permissions import apply_permissions
from terrace.buckets import BucketPath
from terrace.errors import ProjectError
from terrace.project.graph import Project
from terrace.spark.catalog import write_scripts
from terrace.warehouse.lock import writer_lock


def grant(project: Project) -> list[str]:
    if isinstance(project.warehouse_path, BucketPath):
        raise ProjectError("the warehouse is in a bucket.", "`terrace grants --print bucket-policy` gives its policy.")
    with writer_lock(project):
        write_scripts(project)
        return list(apply_permissions(project)) or ["There are no roles, so only the owner reads the warehouse."]
