"""Makes the site, after tracing the columns of any job that has changed."""

import os
from datetime import date
from pathlib import Path
from urllib.parse import quote, urlsplit

from terrace.buckets import BucketPath
from terrace.errors import ProjectError
from terrace.project.graph import Project
from terrace.run.looking import looking_at
from terrace.site.columns import Column, Traced, load_traced, save_traced, versions_of
from terrace.site.pages import FACTS_FILE, write_site
from terrace.warehouse.layout import docs_folder, site_folder


def make_site(project: Project, as_of: date, out: Path | None = None, docs_url: str | None = None) -> Path:
    if docs_url and urlsplit(docs_url).scheme not in ("", "http", "https", "file"):
        raise ProjectError(f"{docs_url} is not a web address.", "Give --docs-url one that starts with https://.")
    if out and out.exists() and not (out / FACTS_FILE).exists() and (out.is_file() or any(out.iterdir())):
        raise ProjectError(f"{out} holds something else.", "Give --out a new or empty folder.")
    _trace(project, as_of)
    index = write_site(project, as_of, site_folder(project), "..")
    if out is None:
        return index
    docs = docs_folder(project)
    beside = docs.as_uri() if isinstance(docs, BucketPath) else quote(os.path.relpath(docs, out.resolve()))
    return write_site(project, as_of, out, (docs_url or beside).rstrip("/"))


def _trace(project: Project, as_of: date) -> None:
    traced, versions = load_traced(project), versions_of(project)
    if not (jobs := [job for job in project.jobs if job.name not in traced]):
        return
    with looking_at(project, None, as_of) as context:
        from terrace.build.frames import type_names
        from terrace.build.outline import Outline
        from terrace.build.shape import Origin

        outline = Outline(context)
        outline.prepare(job.name for job in jobs)
        for job in jobs:
            shape, marks = outline.shape(job.name), outline.marks(job.name)
            origins = shape.origins()
            sources = {name: sorted(map(".".join, origins.get(name, Origin()).values)) for name in shape.columns}
            columns = (
                Column(name=name, type=kind, sources=tuple(sources[name]), mark=marks.of(name))
                for name, kind in type_names(shape.fields).items()
            )
            if origins:
                traced[job.name] = Traced(made_from=versions[job.name], columns=tuple(columns))
    save_traced(project, traced)
