"""Faults between Lade and a warehouse's HTTP API, by way of a loopback front that passes each request on."""

import copy
import http.client
import signal
import threading
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

from tests.faults.rigs import Attempt, Fault
from tests.harness.loader import Loader, finish
from tests.stores.mocks import mock_server


class WebRig:
    """Steps are the requests that Lade sends. A vendor adds which of them commits, and how to save and restore.

    Lade is told not to repeat requests, so that one that is cut off counts as an outage.
    """

    moments = ("before", "after")
    knows_commit = True
    settings = {"retries": 0}

    def __init__(self, lade, target, upstream):
        self._lade, self._target, self._upstream, self._exits = lade, target, urlsplit(upstream), ExitStack()
        self._front = self._exits.enter_context(mock_server(self.forward))
        self._busy = threading.Lock()
        fronted = copy.copy(target)
        fronted.connection = target.connection | self.settings | {"endpoint": self._front.url}
        self.load = Loader(lade, fronted)

    def is_commit(self, request):
        raise NotImplementedError

    def forward(self, request):
        connect = http.client.HTTPSConnection if self._upstream.scheme == "https" else http.client.HTTPConnection
        headers = {name: value for name, value in request.headers.items() if name.lower() not in ("host", "expect")}
        with closing(connect(self._upstream.netloc)) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            reply = connection.getresponse()
            kept = {name: value for name, value in reply.getheaders() if name.lower().startswith("content-")}
            return reply.status, reply.read(), kept

    def attempt(self, command, fault=None):
        steps, struck, started = [], threading.Event(), threading.Event()

        def answer(request):
            with self._busy:
                steps.append(request)
                if not fault or struck.is_set() or not fault.strikes(len(steps) - 1, self.is_commit(request)):
                    return self.forward(request)
                started.wait()
                struck.set()
                if fault.kind == "interrupt":
                    process.send_signal(signal.SIGINT)
                    return self.forward(request)
                if fault.kind == "kill":
                    process.kill()
                if fault.moment == "after":
                    self.forward(request)
                return (500, "") if fault.kind == "error" else None

        self._front.answer = answer
        process = self._lade.start(*command)
        started.set()
        code, printed = finish(process)
        with self._busy:
            self._front.answer = self.forward
        return Attempt(code, printed, steps, struck.is_set())

    def faults_around_commit(self, kind, steps):
        commit = next(step for step, request in enumerate(steps) if self.is_commit(request))
        return [Fault(kind, commit, "before"), Fault(kind, commit, "after")]

    def has_committed(self, attempt, fault):
        """Whether the request that commits reached the service."""
        arrived = [step for index, step in enumerate(attempt.steps) if index != fault.step or fault.moment == "after"]
        return any(map(self.is_commit, arrived))

    def reader(self):
        return self._target

    def close(self):
        self._exits.close()


class ServiceRig(WebRig):
    """For a store or a service that `server`, a `mock_server`, stands for. `answer` is what it does without a fault."""

    knows_commit = False

    def is_commit(self, request):
        return False

    def __init__(self, lade, server, answer):
        self._lade, self._front, self._busy = lade, server, threading.Lock()
        self.forward = server.answer = answer
