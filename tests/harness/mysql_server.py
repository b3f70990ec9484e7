"""A throwaway MySQL on a free loopback port, for the tests and the benchmark."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pymysql  # type: ignore[import-untyped]

from tests.harness.postgres_server import free_port

FAST_AND_UNSAFE = [
    "--skip-log-bin",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-doublewrite=OFF",
    "--innodb-flush-method=nosync",
    "--innodb-stats-persistent=OFF",
    "--innodb-file-per-table=OFF",
    "--performance-schema=OFF",
]
# By port: what kills each running server, and starts it again.
CRASHES: dict[int, Callable[[], None]] = {}


def wait_until_ready(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            pymysql.connect(host="127.0.0.1", port=port, user="root").close()
        except pymysql.OperationalError:
            time.sleep(0.1)
        else:
            return
    raise RuntimeError(f"MySQL did not start:\n{log.read_text()}")


@contextmanager
def mysql_server(options: list[str], parent: Path | None = None) -> Iterator[str]:
    """Yields the URL of the server, without a database name. The user `root` needs no password."""
    folder = Path(tempfile.mkdtemp(prefix="lade-mysql-", dir=parent))
    try:
        log, port = folder / "log", free_port()
        mysqld = ["mysqld", "--no-defaults", f"--datadir={folder}/data", *options]
        mysqld += ["--user=root"] if os.geteuid() == 0 else []
        network = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--mysqlx=OFF"]
        with log.open("wb") as output:
            subprocess.run([*mysqld, "--initialize-insecure"], stdout=output, stderr=output, check=False)
            url = f"mysql://root@127.0.0.1:{port}"
            servers: list[subprocess.Popen[bytes]] = []

            def stop() -> None:
                for server in servers:
                    server.kill()
                    server.wait()

            def restart() -> None:
                stop()
                servers[:] = [subprocess.Popen([*mysqld, *network, "--local-infile=ON"], stdout=output, stderr=output)]
                wait_until_ready(servers[0], port, log)

            CRASHES[port] = restart
            try:
                restart()
                yield url
            finally:
                stop()
                del CRASHES[port]
    finally:
        shutil.rmtree(folder, ignore_errors=True)
