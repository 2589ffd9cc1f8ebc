"""Roles as text for another system to enforce: a bucket's policy, or a catalog's grants."""

import json
from collections.abc import Iterator
from pathlib import Path

from terrace.access.reach import readable_folders
from terrace.buckets import BucketPath
from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Project
from terrace.project.metrics import SEMANTIC
from terrace.project.roles import Role
from terrace.project.sources import Source
from terrace.warehouse import layout
from terrace.warehouse.store import PRIVATE


def bucket_policy(project: Project) -> str:
    warehouse = project.warehouse_path
    if not isinstance(warehouse, BucketPath):
        raise ProjectError("the warehouse is not in a bucket.", "Set `locations.warehouse` to s3://...", CONFIG_FILE)
    statements = []
    for role in (role for role in project.roles if role.declared.principals):
        keys = [f"{_key(folder)}/*" for folder in (*readable_folders(project, role), layout.catalog_folder(project))]
        bucket, who = f"arn:aws:s3:::{warehouse.parts[1]}", {"Principal": {"AWS": role.declared.principals}}
        listing = {"Resource": bucket, "Condition": {"StringLike": {"s3:prefix": keys}}}
        private = f"{bucket}/{_key(warehouse / PRIVATE).removesuffix(PRIVATE)}*/{PRIVATE}/*"
        statements += [
            {"Effect": "Allow", **who, "Action": "s3:GetObject", "Resource": [f"{bucket}/{key}" for key in keys]},
            {"Effect": "Allow", **who, "Action": "s3:ListBucket", **listing},
            {"Effect": "Deny", **who, "Action": "s3:GetObject", "Resource": private},
        ]
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, indent=2, ensure_ascii=False)


def catalog_grants(project: Project) -> str:
    """In Unity Catalog's dialect, to a group named after each role."""
    return "\n".join(
        f"GRANT {what} TO {quoted(role.name)};"
        for role in project.roles
        for what in dict.fromkeys(_grants(project, role))
    )


def _grants(project: Project, role: Role) -> Iterator[str]:
    def on(database: str, table: str | None = None) -> list[str]:
        schema = quoted(database)
        chosen = f"TABLE {schema}.{quoted(table)}" if table else f"SCHEMA {schema}"
        return [f"USE SCHEMA ON SCHEMA {schema}", f"SELECT ON {chosen}"]

    for folder in readable_folders(project, role):
        yield from on(*folder.relative_to(project.warehouse_path).parts)
    for node in project.nodes.values():
        if isinstance(node, Source) and role.covers(node):
            yield from on(project.database_of(node), node.name)
    for metric in project.metrics.values():
        if role.covers(project.nodes[metric.table]):
            yield from on(project.database(SEMANTIC), metric.name)


def _key(folder: Path) -> str:
    """A policy reads these three characters as wildcards or variables."""
    return "".join(f"${{{each}}}" if each in "*?$" else each for each in "/".join(folder.parts[2:]))
