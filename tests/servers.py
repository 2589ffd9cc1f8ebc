"""Real servers for the slow tests, each on loopback and in a folder of its own."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg2
import pytest

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH; .ci/run installs it")


def eventually(answer, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := answer()):
        assert time.monotonic() < deadline, f"no answer in {seconds} seconds"
        time.sleep(0.2)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def running(command, log, stop=signal.SIGKILL, **options):
    """A process, which ends with all its children."""
    with Path(log).open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, stop)
        process.wait()


@dataclass(frozen=True)
class Postgres:
    port: int
    user: str
    password: str

    def jdbc(self, database="postgres"):
        return f"jdbc:postgresql://{LOOPBACK}:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg2.connect(host=LOOPBACK, port=self.port, user=self.user, password=self.password, dbname=database)

    def execute(self, sql, database="postgres"):
        connection = self.connect(database)
        try:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None
        finally:
            connection.close()

    def answers(self):
        with suppress(psycopg2.OperationalError):
            return self.execute("select 1")


@contextmanager
def postgres():
    server = Postgres(free_port(), "terrace", secrets.token_hex(12))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "password").write_text(server.password)
        # PostgreSQL refuses to run as root.
        account = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(folder, "nobody")
        data = ["-D", folder / "data"]
        access = ["-U", server.user, "--pwfile", folder / "password", "--auth=scram-sha-256"]
        command = [program("initdb"), *data, *access, "--no-sync", "--encoding=UTF8", "--locale=C"]
        subprocess.run(command, check=True, capture_output=True, **account)
        command = [program("postgres"), *data, "-F", "-h", LOOPBACK, "-p", str(server.port), "-k", ""]
        with running(command, folder / "log", signal.SIGQUIT, **account):
            eventually(server.answers)
            yield server


@dataclass(frozen=True)
class S3:
    endpoint: str
    access_key: str
    secret_key: str

    @property
    def files(self):
        import s3fs

        credentials = {"key": self.access_key, "secret": self.secret_key}
        return s3fs.S3FileSystem(endpoint_url=self.endpoint, use_listings_cache=False, **credentials)


@contextmanager
def s3(bucket):
    """SeaweedFS, with one empty bucket."""
    port = free_port()
    server = S3(f"http://{LOOPBACK}:{port}", "terrace", secrets.token_hex(12))
    keys = [{"accessKey": server.access_key, "secretKey": server.secret_key}]
    with tempfile.TemporaryDirectory() as folder:
        identities = Path(folder, "identities.json")
        identities.write_text(json.dumps({"identities": [{"name": "a", "credentials": keys, "actions": ["Admin"]}]}))
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        options = ports | {"s3.port": port, "s3.port.iceberg": 0, "s3.config": identities, "dir": folder}
        options |= {"ip": LOOPBACK, "ip.bind": LOOPBACK, "master.volumeSizeLimitMB": 64, "volume.max": 40}
        options |= {"master.raftHashicorp": "true", "master.telemetry": "false"}
        command = [program("weed"), "server", "-s3", *(f"-{key}={value}" for key, value in options.items())]
        with running(command, Path(folder, "log"), cwd=folder):
            eventually(lambda: listens(port))
            server.files.mkdir(bucket)
            yield server


@dataclass(frozen=True)
class Cluster:
    url: str
    workers: dict


@contextmanager
def standalone(folder, workers=2):
    """A Spark master and its workers, each worker by its folder."""
    from terrace.spark.launch import spark_environment, spark_submit

    folder.mkdir()
    port, launcher = free_port(), spark_submit().with_name("spark-class")
    url = f"spark://{LOOPBACK}:{port}"
    options = "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1"
    environment = os.environ | spark_environment() | {"SPARK_DAEMON_JAVA_OPTS": options}
    with ExitStack() as stack:

        def start(role, name, port, *arguments):
            where = ["--host", LOOPBACK, "--port", str(port), "--webui-port", str(free_port())]
            command = [launcher, f"org.apache.spark.deploy.{role.lower()}.{role}", *where, *arguments]
            own = {"SPARK_LOCAL_DIRS": str(folder / f"{name}-scratch")}
            return stack.enter_context(running(command, folder / f"{name}.log", env=environment | own, cwd=folder))

        start("Master", "master", port)
        eventually(lambda: listens(port))
        homes = [folder / f"worker{number}" for number in range(workers)]
        size = ["--cores", "1", "--memory", "1g"]
        yield Cluster(url, {home: start("Worker", home.name, 0, *size, "--work-dir", home, url) for home in homes})
