"""Runs docker-compose.yml's services as plain processes. Only addresses, folders and accounts are translated."""

import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

from terrace.spark.jars import cache_folder
from tests import servers
from tests.orchestration.live import BIN

FILE = Path(__file__).parents[2] / "docker-compose.yml"
SECRETS = (
    "POSTGRES_PASSWORD",
    "AIRFLOW_SECRET",
    "AIRFLOW_FERNET_KEY",
    "TERRACE_AIRFLOW_PASSWORD",
    "TERRACE_SPARK_TOKEN",
    "TERRACE_ANALYSTS_PASSWORD",
)
ANALYST = "nobody"


def compose_config(secrets):
    command = [
        servers.program("docker-compose"),
        "--file",
        FILE,
        "--env-file",
        os.devnull,
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(command, env=secrets, capture_output=True, text=True)


def _own_python(home):
    """The interpreter may be in a home folder that is closed to a second user, so that user gets a copy."""
    library = Path(sysconfig.get_path("stdlib"))
    shutil.copytree(library, home / "lib" / library.name, ignore=shutil.ignore_patterns("site-packages", "test", "*.a"))
    for shared in library.parent.glob("libpython*.so*"):
        shutil.copy(shared, home / "lib")
    (home / "bin").mkdir()
    python = shutil.copy(sys.executable, home / "bin/python")
    (home / "bin/terrace").write_text(f'#!/bin/sh\nexec {python} -m terrace "$@"\n')
    (home / "bin/terrace").chmod(0o755)
    packages = os.pathsep.join((str(FILE.with_name("src")), sysconfig.get_path("purelib")))
    found = {"PATH": f"{home}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": str(home / "lib")}
    return found | {"PYTHONHOME": str(home), "PYTHONPATH": packages}


class Stack(ExitStack):
    """`database` stands in for the one service that is not ours."""

    def __init__(self, folder, project, database, secrets):
        super().__init__()
        self.folder, self.project = folder, project
        self.model = json.loads(compose_config(secrets).stdout.replace("$$", "$"))
        self.ports = {"5432": database.port} | {
            port: servers.free_port() for port in ("7077", "7078", "8080", "10000", "10001", "15002", "15003")
        }

    def local(self, text, service):
        hosts = "|".join(name for name in self.model["services"] if name.startswith(("spark-", "airflow-")))
        text = re.sub(rf"\b({hosts}|postgres(?=:5432)|0\.0\.0\.0)\b", servers.LOOPBACK, text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda found: str(self.ports[found[0]]), text)
        places = {"/tmp": self.folder / service, "/project": self.project}
        places |= {name: self.folder / name[1:] for name in ("/data", "/home")}
        text = re.sub(rf"(?<![\w/])({'|'.join(places)})(?=/)", lambda found: str(places[found[0]]), text)
        return text.replace("[analyst]", f"[{ANALYST}]")

    def up(self):
        services, ready = self.model["services"], {"postgres"}
        order = TopologicalSorter({name: service.get("depends_on", ()) for name, service in services.items()})
        order.prepare()
        while order.is_active():
            names = order.get_ready()
            waits = [self._start(name, services[name]) for name in names if name not in ready]
            for wait in waits:
                wait()
            order.done(*names)

    def _start(self, name, service):
        (own := self.folder / name).mkdir()
        environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "SPARK_LOCAL_IP": servers.LOOPBACK}
        environment = {
            key: value
            for key, value in environment.items()
            if not key.startswith(("AIRFLOW", "SPARK_REMOTE", "SPARK_CONNECT"))
        }
        environment |= {key: self.local(value, name) for key, value in service.get("environment", {}).items()}
        for config in service.get("configs", ()):
            assert service["environment"]["TERRACE_CONFIG"] == config["target"]
            (own / "config.yml").write_text(self.local(self.model["configs"][config["source"]]["content"], name))
            environment["TERRACE_CONFIG"] = str(own / "config.yml")
        options = {"cwd": self.project, "env": environment}
        if service["user"] == "analyst":
            shutil.copytree(cache_folder(), own / "cache/terrace", ignore=shutil.ignore_patterns("*.jsa", "*aws*"))
            environment |= _own_python(own / "python")
            subprocess.run(["chown", "-R", ANALYST, own], check=True)
            environment |= {"HOME": str(own), "XDG_CACHE_HOME": str(own / "cache"), "USER": ANALYST}
            options |= {"user": ANALYST, "group": pwd.getpwnam(ANALYST).pw_gid, "extra_groups": []}
        log = self.folder / f"{name}.log"
        process = self.enter_context(
            servers.running([self.local(word, name) for word in service["command"]], log, **options)
        )

        self.callback(lambda: print(f"{name}: ...{log.read_text(errors='replace')[-1500:]}"))

        def is_ready():
            if "healthcheck" not in service:
                assert process.wait(600) == 0, log.read_text()[-3000:]
                return True
            assert process.poll() is None, log.read_text()[-3000:]
            check = [self.local(word, name) for word in service["healthcheck"]["test"][1:]]
            return subprocess.run(check, capture_output=True, **options).returncode == 0

        return lambda: servers.eventually(is_ready, 600)
