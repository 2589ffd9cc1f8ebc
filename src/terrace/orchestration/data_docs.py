"""Serves Data Docs from Airflow's web server: a browser does not follow a link from a site to a file."""

import os
from mimetypes import guess_type
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.types import Receive, Scope, Send

    from terrace.project.graph import Project

DOCS_PATH = "/data-docs"
PROJECT_VARIABLE = "TERRACE_PROJECT"


def docs_url(project: Project, page: str | None) -> str:
    """The address of a page, given as a file, or else of the index."""
    from airflow.sdk.configuration import conf

    from terrace.warehouse.layout import docs_folder

    site = conf.get("api", "base_url", fallback=None) or ""
    path = page.removeprefix(f"{docs_folder(project)}/") if page else ""
    return f"{site.rstrip('/')}{DOCS_PATH}/{quote(path)}"


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """The pages show sample rows, so they are only for those who may operate DAGs."""
    from airflow.api_fastapi.app import get_auth_manager
    from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
    from airflow.api_fastapi.core_api.security import resolve_user_from_token
    from starlette.concurrency import run_in_threadpool
    from starlette.datastructures import URL
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import PlainTextResponse, RedirectResponse

    request = Request(scope)
    try:
        user = await resolve_user_from_token(request.cookies.get(COOKIE_NAME_JWT_TOKEN))
    except HTTPException:
        sign_in = URL(get_auth_manager().get_url_login()).include_query_params(next=request.url)
        return await RedirectResponse(sign_in)(scope, receive, send)
    if not await run_in_threadpool(get_auth_manager().is_authorized_dag, method="PUT", user=user):
        refusal = PlainTextResponse("Data Docs show sample rows, so they need a role that may edit DAGs.", 403)
        return await refusal(scope, receive, send)
    return await (await run_in_threadpool(_page, request))(scope, receive, send)


def _page(request: Request) -> Response:
    from airflow.settings import DAGS_FOLDER
    from starlette.responses import PlainTextResponse, RedirectResponse, Response

    from terrace.project.load import load_settings
    from terrace.warehouse.layout import docs_folder

    project = load_settings(Path(os.environ.get(PROJECT_VARIABLE) or DAGS_FOLDER))
    parts = request.scope["path"].partition(DOCS_PATH)[2].split("/")
    page = docs_folder(project).joinpath(*parts[:-1], parts[-1] or "index.html")
    if ".." not in parts and page.is_file():
        return Response(page.read_bytes(), media_type=guess_type(page.name)[0])
    if ".." not in parts and page.is_dir():
        return RedirectResponse(f"{request.url.path}/")
    return PlainTextResponse("There is no such page. A table has one once it has been validated.", 404)
