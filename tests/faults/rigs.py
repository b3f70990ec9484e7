"""One rig for each kind of target: it runs a command with a fault at a chosen step of the command's I/O."""

import os
import shutil
import signal
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import duckdb

from tests.harness import postgres_server
from tests.harness.loader import Loader, finish
from tests.harness.targets import DuckDbTarget, PostgresTarget, with_database
from tests.harness.traits import users_server

AT_COMMIT = -1  # A step: whichever request commits. For rigs that have `knows_commit`.


@dataclass(frozen=True)
class Fault:
    # "kill", "interrupt", or "outage": a lost connection or a full disk. Some rigs have "restart", a crash of the
    # server, or "error", a store's reply of 500.
    kind: str
    step: int
    moment: str = "before"

    def strikes(self, step, is_commit):
        return step == self.step or (self.step == AT_COMMIT and is_commit)


@dataclass
class Attempt:
    code: int
    printed: str
    steps: list
    struck: bool


def is_torn(target):
    """Whether a block fails its checksum, which only Lade can mend."""
    try:
        duckdb.connect(target.address, read_only=True).close()
    except duckdb.IOException as error:
        return "checksum" in str(error)
    return False


class DuckDbRig:
    """Steps are the calls that change the database's files."""

    moments = ("before", "during", "after")

    def __init__(self, lade, target, shim):
        self.load = Loader(lade, target)
        self._lade, self._shim, self._file = lade, shim, Path(target.address)

    def attempt(self, command, fault=None):
        log = self._lade.folder / "faults.log"
        log.write_text("")
        env = {
            "LD_PRELOAD": str(self._shim),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "FAULT_PATH": str(self._file.resolve()),
            "FAULT_LOG": str(log),
        }
        if fault:
            env |= {"FAULT_KIND": fault.kind, "FAULT_STEP": str(fault.step), "FAULT_MOMENT": fault.moment}
        code, printed = finish(self._lade.start(*command, env=env))
        lines = log.read_text().split()
        return Attempt(code, printed, [line for line in lines if line != "struck"], "struck" in lines)

    @staticmethod
    def faults_around_commit(kind, steps):
        """The first unpositioned writes go to DuckDB's log, and the sync that follows them commits."""
        sync = next(step for step in range(steps.index("write"), len(steps)) if steps[step].endswith("sync"))
        return [Fault(kind, sync - 1, "during"), Fault(kind, sync, "after"), Fault(kind, sync + 1)]

    def reader(self):
        """Reads a copy, since opening the file itself would do the recovery that Lade has to do."""
        copy = DuckDbTarget(self._copy(self._file.parent, self._file.parent / "copy") / self._file.name)
        if Path(f"{copy.address}.undo").exists() and is_torn(copy):
            self._lade("sql", "--on", copy.address, "select 1")
        return copy

    def save(self):
        self._copy(self._file.parent, self._file.parent / "saved")

    def restore(self):
        self._copy(self._file.parent / "saved", self._file.parent)

    def _copy(self, source, destination):
        destination.mkdir(exist_ok=True)
        for old in destination.glob(f"{self._file.name}*"):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        for file in filter(Path.is_file, source.glob(f"{self._file.name}*")):
            shutil.copy(file, destination)
        return destination


class ServerRig:
    """Steps are the requests that Lade sends. A vendor adds how to copy a database."""

    moments = ("before", "after")
    knows_commit = True
    crash_server = None  # A method that returns once the server is back, if the tests' own can be made to crash.

    def __init__(self, lade, target, proxy):
        self.load = Loader(lade, type(target)(proxy.url))
        self._lade, self._target, self._proxy = lade, target, proxy
        self._database = urlsplit(proxy.url).path[1:]

    def attempt(self, command, fault=None):
        steps, struck, started = [], threading.Event(), threading.Event()

        def hook(link, request):
            # By its goodbye Lade may be gone, so that is no step to strike at.
            if request.is_goodbye:
                return link.forward(request)
            steps.append(request)
            if not fault or struck.is_set() or not fault.strikes(len(steps) - 1, request.is_commit):
                return link.forward(request)
            started.wait()
            struck.set()
            if fault.kind == "interrupt":
                process.send_signal(signal.SIGINT)
                return link.forward(request)
            if fault.kind == "kill":
                process.kill()
            link.cut_client()
            if fault.moment == "after":
                link.forward(request)
            if fault.kind == "restart":
                self.crash_server()

        self._proxy.hook = hook
        process = self._lade.start(*command)
        started.set()
        code, printed = finish(process)
        self._proxy.settle()
        return Attempt(code, printed, steps, struck.is_set())

    @staticmethod
    def faults_around_commit(kind, steps):
        commit = max(step for step, request in enumerate(steps) if request.is_commit)
        return [Fault(kind, commit, "before"), Fault(kind, commit, "after")]

    def reader(self):
        return self._target

    def save(self):
        self._proxy.settle()
        self._copy(self._database, f"{self._database}_saved")

    def restore(self):
        self._proxy.settle()
        self._copy(f"{self._database}_saved", self._database)

    def _copy(self, source, destination):
        raise NotImplementedError


class PostgresRig(ServerRig):
    @property
    def crash_server(self):
        is_own = self._target.kind == "postgres" and not users_server("postgres")
        return (lambda: postgres_server.crash(self._server.url)) if is_own else None

    @property
    def _server(self):
        return PostgresTarget(with_database(self._target.url, "postgres"))

    def _copy(self, source, destination):
        self._server.rows(f"drop database if exists {destination} with (force)")
        self._server.rows(f"create database {destination} template {source}")

    def close(self):
        self._server.rows(f"drop database if exists {self._database}_saved")
