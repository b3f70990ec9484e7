"""Faults between Lade and the tests' own ClickHouse, by way of a loopback proxy that shows each request to a hook."""

import signal
import socket
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.faults.rigs import Attempt, Fault
from tests.harness.clickhouse_target import ClickHouseTarget, open_http
from tests.harness.loader import Loader, finish


class Exchange(BaseHTTPRequestHandler):
    """One request. It reaches the server only if the hook forwards it, and without a reply the client is cut off."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError), closing(open_http(self.server.upstream)) as self._upstream:
            super().handle()

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        self._body = self.rfile.read(size)
        self.close_connection = True
        if len(self._body) == size:
            self.sql = dict(parse_qsl(urlsplit(self.path).query)).get("query") or self._body.decode(errors="replace")
            self.is_commit = self.sql.startswith("RENAME") and "_stg_commit_" in self.sql
            self.server.hook(self)

    def forward(self):
        passed = {name: value for name, value in self.headers.items() if name == "Authorization"}
        self._upstream.request("POST", self.path, self._body, passed)
        response = self._upstream.getresponse()
        headers = {name: value for name, value in response.getheaders() if name.startswith("X-")}
        return response.status, response.read(), headers

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = False

    def relay(self):
        self.reply(*self.forward())

    def cut_client(self):
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


class HttpProxy(ThreadingHTTPServer):
    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.upstream, self.hook, self._sessions = url, Exchange.relay, []
        parts = urlsplit(url)
        credentials = parts.netloc[: parts.netloc.rfind("@") + 1]
        self.url = f"clickhouse://{credentials}127.0.0.1:{self.server_port}{parts.path}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def process_request(self, request, client_address):
        self._sessions.append(threading.Thread(target=self.process_request_thread, args=(request, client_address)))
        self._sessions[-1].daemon = True
        self._sessions[-1].start()

    def settle(self):
        """Waits until the server has answered all that it was sent, then goes back to passing everything on."""
        while self._sessions:
            self._sessions.pop().join()
        self.hook = Exchange.relay

    def close(self):
        self.shutdown()
        self.server_close()


class ClickHouseRig:
    """Steps are the requests that Lade sends."""

    moments = ("before", "after")
    knows_commit = True

    def __init__(self, lade, target):
        self.proxy = HttpProxy(target.address)
        self.load = Loader(lade, ClickHouseTarget(self.proxy.url))
        self._lade, self._target, self._saved = lade, target, f"{target.default_schema}_saved"

    def attempt(self, command, fault=None):
        steps, struck, started = [], threading.Event(), threading.Event()

        def hook(exchange):
            steps.append((exchange.sql, exchange.is_commit))
            if not fault or struck.is_set() or not fault.strikes(len(steps) - 1, exchange.is_commit):
                return exchange.relay()
            started.wait()
            struck.set()
            if fault.kind == "interrupt":
                process.send_signal(signal.SIGINT)
                return exchange.relay()
            if fault.kind == "kill":
                process.kill()
            # The server goes first, or Lade could void a commit that is still on its way.
            if fault.moment == "after":
                exchange.forward()
            exchange.cut_client()

        self.proxy.hook = hook
        process = self._lade.start(*command)
        started.set()
        code, printed = finish(process)
        self.proxy.settle()
        return Attempt(code, printed, steps, struck.is_set())

    @staticmethod
    def faults_around_commit(kind, steps):
        commit = next(step for step, (_, is_commit) in enumerate(steps) if is_commit)
        return [Fault(kind, commit, "before"), Fault(kind, commit, "after")]

    @staticmethod
    def has_committed(attempt, fault):
        """Whether the request that commits reached the server."""
        arrived = [step for index, step in enumerate(attempt.steps) if index != fault.step or fault.moment == "after"]
        return any(is_commit for _, is_commit in arrived)

    def reader(self):
        return self._target

    def save(self):
        self._copy(self._target.default_schema, self._saved)

    def restore(self):
        self._copy(self._saved, self._target.default_schema)

    def _copy(self, source, destination):
        clones = [f"create table {destination}.{name} clone as {source}.{name}" for name in self._target.tables(source)]
        self._target.in_database(source).native(
            f"drop database if exists {destination}", f"create database {destination}", *clones
        )

    def close(self):
        self.proxy.close()
        self._target.native(f"drop database if exists {self._saved}")
