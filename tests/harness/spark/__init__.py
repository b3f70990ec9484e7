"""The fixtures `spark`, a session of Spark SQL with Delta Lake and Iceberg, and `cluster`, which has two executors.

Starting a JVM is slow, so a run has one of each. The first test to need it starts it, on any xdist worker.
"""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from textwrap import dedent

import pyarrow as pa
import pytest

from tests.harness.cli import NO_CLOUD, ROOT

ENVIRONMENT = ROOT / ".pixi/envs/spark"
# How xdist's workers learn of the run's folder and its first process.
FOLDER, OWNER = "LADE_TEST_SPARK_FOLDER", "LADE_TEST_SPARK_OWNER"
_is_owner = pytest.StashKey[bool]()


class SparkError(Exception):
    """Spark's own message, which starts with its error class in brackets if it has one."""


def post(port, request):
    with closing(HTTPConnection("127.0.0.1", port, timeout=900)) as connection:
        connection.request("POST", "/", json.dumps(request))
        response = connection.getresponse()
        body = response.read()
    if response.status != 200:
        raise SparkError(body.decode())
    return body


class Spark:
    """A session has its own settings, catalogs and temporary views. Databases of `spark_catalog` are shared."""

    def __init__(self, port):
        self.port, self._session, self._settings = port, uuid.uuid4().hex, {}

    def new_session(self):
        return Spark(self.port)

    def configure(self, settings):
        self._settings |= {name: str(value) for name, value in settings.items()}

    def arrow(self, *statements, parameters=None):
        """Runs them in order, and gives the last one's result. Its metadata `spark` is Spark's schema as JSON."""
        request = {"session": self._session, "statements": statements, "parameters": parameters}
        request["settings"], self._settings = self._settings, {}
        return pa.ipc.open_stream(post(self.port, request)).read_all()

    def rows(self, *statements, parameters=None):
        columns = self.arrow(*statements, parameters=parameters).columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))


class Cluster:
    """Runs programs on the driver, in the folder and with the LADE_ variables of one `Lade`."""

    def __init__(self, port, home, lade):
        self._port, self.home, self._lade = port, home, lade

    def __call__(self, program, **values):
        """The program has `spark`, `lade` and the values. Gives what it leaves in `result`."""
        variables = {name: value for name, value in self._lade.env.items() if name.startswith("LADE_")}
        request = {"program": dedent(program), "values": values, "folder": str(self._lade.folder), "env": variables}
        return json.loads(post(self._port, request))

    def executors(self):
        """Their process ids."""
        group = int((self.home / "group").read_text())
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_ours = os.getsid(int(entry.name)) == group
                if is_ours and b"CoarseGrainedExecutorBackend" in (entry / "cmdline").read_bytes():
                    found.append(int(entry.name))
        return found


def start(folder, owner, program):
    env = NO_CLOUD | {
        "PATH": f"{ENVIRONMENT}/bin:{os.defpath}",
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "JAVA_HOME": f"{ENVIRONMENT}/lib/jvm",
        "SPARK_JARS": str(ROOT / ".pixi/spark-jars"),
        "PYTHONPATH": str(ROOT / "build/python"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
    command = [ENVIRONMENT / "bin/python", Path(__file__).with_name(program), folder, str(owner)]
    with (folder / "log").open("wb") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        server = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **streams)
    (folder / "group").write_text(str(server.pid))
    deadline = time.monotonic() + 600
    while not (folder / "port").exists():
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"Spark did not start:\n{(folder / 'log').read_text()}")
        time.sleep(0.1)
    server.returncode = 0  # It outlives this worker, and Popen would warn of that.


def pytest_configure(config):
    if FOLDER not in os.environ:
        os.environ.update({FOLDER: tempfile.mkdtemp(prefix="lade-spark-"), OWNER: str(os.getpid())})
        config.stash[_is_owner] = True


def pytest_unconfigure(config):
    if config.stash.get(_is_owner, False):
        folder = Path(os.environ.pop(FOLDER))
        for group in folder.glob("*/group"):
            with suppress(ProcessLookupError):
                os.killpg(int(group.read_text()), signal.SIGKILL)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def turn_at(name):
    """Gives the port and the folder of the program of that name, which is started if need be."""
    folder = Path(os.environ[FOLDER]) / name
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "port").exists():
            start(folder, os.environ[OWNER], f"{name}.py")
        yield int((folder / "port").read_text()), folder


@pytest.fixture(scope="session")
def spark_port():
    with turn_at("sql") as (port, _):
        return port


@pytest.fixture
def spark(spark_port):
    return Spark(spark_port)


@pytest.fixture
def cluster(lade):
    """One test has it at a time, since some kill its executors."""
    with turn_at("cluster") as (port, home):
        yield Cluster(port, home, lade)
