"""Airflow's own folder in a project: its settings, keys and password."""

import base64
import io
import json
import os
import secrets
from configparser import ConfigParser
from pathlib import Path

from terrace.project.graph import Project
from terrace.services.processes import LOOPBACK
from terrace.warehouse.durable import replace_file

USER = "admin"


def home(project: Project) -> Path:
    return project.runtime_path / "airflow"


def password_file(project: Project) -> Path:
    return home(project) / "passwords.json"


def password(project: Project) -> str:
    return str(json.loads(password_file(project).read_text())[USER])


def environment(project: Project) -> dict[str, str]:
    # The shell may hold the settings of another Airflow, whose database is not ours to migrate.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK)))
    return inherited | {
        "AIRFLOW_HOME": str(home(project)),
        "TERRACE_ENV": project.environment,
        "no_proxy": direct,
        "NO_PROXY": direct,
    }


def prepare(project: Project, port: int) -> None:
    """Writes airflow.cfg. A user's edits to it are kept, except to where Airflow reads and listens."""
    home(project).mkdir(mode=0o700, parents=True, exist_ok=True)
    if not password_file(project).is_file():
        replace_file(password_file(project), json.dumps({USER: secrets.token_hex(12)}), mode=0o600)
    replace_file(home(project) / "config" / "airflow_local_settings.py", "import terrace.services.sqlite_turns\n")
    file = home(project) / "airflow.cfg"
    settings = ConfigParser(interpolation=None)
    settings.read_dict(_defaults())
    settings.read(file, encoding="utf-8")
    settings.read_dict(_places(project, port))
    text = io.StringIO()
    settings.write(text)
    replace_file(file, text.getvalue(), mode=0o600)


def _places(project: Project, port: int) -> dict[str, dict[str, str]]:
    def escaped(path: Path) -> str:
        return str(path).replace("%", "%%")

    url = f"http://{LOOPBACK}:{port}"
    return {
        "core": {
            "dags_folder": escaped(project.root / "dags"),
            "simple_auth_manager_passwords_file": escaped(password_file(project)),
            "execution_api_server_url": f"{url}/execution/",
        },
        "api": {"host": LOOPBACK, "port": str(port), "base_url": url},
    }


def _defaults() -> dict[str, dict[str, str]]:
    return {
        "core": {
            "load_examples": "False",
            "dags_are_paused_at_creation": "False",
            "parallelism": "4",
            "hostname_callable": "terrace.services.airflow_home.hostname",
            "min_serialized_dag_update_interval": "0",
            "fernet_key": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        },
        "api": {"secret_key": secrets.token_hex(32), "instance_name": "terrace"},
        "api_auth": {"jwt_secret": secrets.token_hex(64)},
        "scheduler": {"scheduler_idle_sleep_time": "0.5", "task_instance_heartbeat_timeout": "60"},
        "dag_processor": {"parsing_processes": "1", "refresh_interval": "30"},
        "logging": {"colored_console_log": "False"},
    }


def hostname() -> str:
    """Airflow's default asks DNS in every task, which takes seconds on some laptops."""
    return "localhost"
