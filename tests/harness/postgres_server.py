"""A throwaway Postgres on a free loopback port, for the tests and the benchmark."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

FAST_AND_UNSAFE = {"fsync": "off", "full_page_writes": "off"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def as_server_user() -> list[str]:
    """Postgres refuses to run as root. If the checkout is in a private folder, it keeps the right to read files."""
    if os.geteuid() != 0:
        return []
    user = ["--reuid=65534", "--regid=65534", "--clear-groups"]
    if subprocess.run(["setpriv", *user, "postgres", "--version"], capture_output=True, check=False).returncode == 0:
        return ["setpriv", *user]
    return ["setpriv", *user, "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def wait_until_ready(server: subprocess.Popen[bytes], url: str, log: Path) -> None:
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.05)
        else:
            return
    raise RuntimeError(f"Postgres did not start:\n{log.read_text()}")


@contextmanager
def postgres_server(settings: dict[str, str]) -> Iterator[str]:
    """Yields the URL of the server, without a database name. The user `postgres` needs no password."""
    folder = Path(tempfile.mkdtemp(prefix="lade-postgres-"))
    try:
        if os.geteuid() == 0:
            os.chown(folder, 65534, 65534)
        data, log, port = folder / "data", folder / "log", free_port()
        initdb = ["initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([*as_server_user(), *initdb, data], check=True, stdout=subprocess.DEVNULL, cwd=folder)
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = [
            *as_server_user(),
            "postgres",
            "-D",
            str(data),
            "-h",
            "127.0.0.1",
            "-k",
            "",
            "-p",
            str(port),
            *options,
        ]
        with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, cwd=folder) as server:
            try:
                url = f"postgres://postgres@127.0.0.1:{port}"
                wait_until_ready(server, url, log)
                yield url
            finally:
                server.send_signal(signal.SIGQUIT)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def crash(url: str) -> None:
    """Kills a session of a server from above, which then ends all others and recovers from its log."""
    with psycopg.connect(url) as witness, psycopg.connect(url, autocommit=True) as victim:
        witness.autocommit = True
        os.kill(victim.info.backend_pid, signal.SIGKILL)
        with suppress(psycopg.OperationalError):
            witness.execute("select pg_sleep(60)")
    deadline = time.monotonic() + 60
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)
