"""Serves Data Docs from Airflow's web server: a browser does not follow a link from a site to a file."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from starlette.types import Receive, Scope, Send

    from terrace.project.graph import Project

DOCS_PATH = "/data-docs"


def docs_url(project: Project, page: str | None) -> str:
    """The address of a page, given as a file, or else of the index."""
    from airflow.sdk.configuration import conf

    from terrace.warehouse.layout import docs_folder

    site = conf.get("api", "base_url", fallback=None) or ""
    path = Path(page).relative_to(docs_folder(project)).as_posix() if page else ""
    return f"{site.rstrip('/')}{DOCS_PATH}/{quote(path)}"


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """The pages show sample rows, so only those who are signed in to Airflow get them."""
    from airflow.api_fastapi.app import get_auth_manager
    from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
    from airflow.api_fastapi.core_api.security import resolve_user_from_token
    from airflow.settings import DAGS_FOLDER
    from starlette.datastructures import URL
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import PlainTextResponse, RedirectResponse
    from starlette.staticfiles import StaticFiles

    from terrace.project.load import load_settings
    from terrace.warehouse.layout import docs_folder

    request = Request(scope)
    try:
        await resolve_user_from_token(request.cookies.get(COOKIE_NAME_JWT_TOKEN))
    except HTTPException:
        sign_in = URL(get_auth_manager().get_url_login()).include_query_params(next=request.url)
        return await RedirectResponse(sign_in)(scope, receive, send)
    folder = docs_folder(load_settings(Path(DAGS_FOLDER)))
    if not folder.is_dir():
        empty = PlainTextResponse("There are no Data Docs yet: the first run makes them.", 404)
        return await empty(scope, receive, send)
    return await StaticFiles(directory=folder, html=True)(scope, receive, send)
