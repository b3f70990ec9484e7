"""A loopback proxy in front of the server under test, which shows each request to a hook before passing it on."""

import re
import socket
import struct
import threading
from contextlib import suppress
from urllib.parse import urlsplit

ENCRYPTION_REQUESTS = (80877103, 80877104)
AWAITS_SYNC = b"PBDEC"  # Messages of the extended protocol, which take effect together.


class Request:
    """One message from the client, or a run of extended-protocol messages up to their Sync."""

    def __init__(self, messages):
        self.data = b"".join(messages)
        self.kind = messages[0][:1]
        fields = messages[0][5:].split(b"\0") if self.kind in b"QP" else None
        self.sql = fields[self.kind == b"P"].decode() if fields else ""
        self.is_copy_data = self.kind == b"d"
        self.is_goodbye = self.kind == b"X"
        self.is_commit = bool(re.search(r"(^|;)\s*commit\b", self.sql, re.IGNORECASE))

    @classmethod
    def query(cls, sql):
        return cls([b"Q" + struct.pack("!i", len(sql.encode()) + 5) + sql.encode() + b"\0"])


class Link:
    """One client's connection, and its counterpart to the server. It speaks Postgres's protocol."""

    def __init__(self, client, server_address):
        self.client = client
        self.server = socket.create_connection(server_address)
        for end in (self.client, self.server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.is_cut = False
        self.replies = threading.Thread(target=self._relay_replies, daemon=True)
        self.replies.start()

    def forward(self, request):
        self.server.sendall(request.data)

    def cut_client(self):
        """The client sees its connection die. The server notices nothing yet, and its replies go nowhere."""
        self.is_cut = True
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)

    def settle(self):
        """Returns once the server has acted on all that it was sent, and has ended the session."""
        with suppress(OSError):
            self.server.shutdown(socket.SHUT_WR)
        self.replies.join()

    def requests(self):
        with self.client.makefile("rb") as stream:
            self._relay_startup(stream)
            messages = []
            while not self.is_cut and len(header := stream.read(5)) == 5:
                size = struct.unpack("!i", header[1:])[0] - 4
                if len(body := stream.read(size)) < size:
                    return
                messages.append(header + body)
                if header[0] not in AWAITS_SYNC:
                    yield Request(messages)
                    messages = []

    def _relay_startup(self, stream):
        while len(header := stream.read(8)) == 8:
            size, code = struct.unpack("!ii", header)
            self.server.sendall(header + stream.read(size - 8))
            if code not in ENCRYPTION_REQUESTS:
                return

    def _relay_replies(self):
        with suppress(OSError):
            while data := self.server.recv(1 << 16):
                with suppress(OSError):
                    self.client.sendall(data)
        self.cut_client()


class Proxy:
    """Calls `hook(link, request)` for each request; what the hook does not forward never reaches the server."""

    def __init__(self, url, link_class=Link):
        parts = urlsplit(url)
        assert parts.port, "the fault suite needs a URL that names its port"
        self._server_address, self._link_class = (parts.hostname, parts.port), link_class
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        account = "".join(parts.netloc.rpartition("@")[:2])
        self.url = parts._replace(netloc=f"{account}127.0.0.1:{self.port}").geturl()
        self._sessions = []
        self.hook = Link.forward
        self.is_down = False  # New connections are dropped at once.
        threading.Thread(target=self._accept, daemon=True).start()

    def settle(self):
        """Waits for every session so far to end on the server too, then goes back to passing everything on."""
        while self._sessions:
            self._sessions.pop().join()
        self.hook, self.is_down = Link.forward, False

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.is_down:
                    client.close()
                    continue
                session = threading.Thread(target=self._serve, args=(client,), daemon=True)
                session.start()
                self._sessions.append(session)

    def _serve(self, client):
        try:
            link = self._link_class(client, self._server_address)
        except ConnectionError:
            return client.close()
        with client, link.server:
            with suppress(OSError):
                for request in link.requests():
                    self.hook(link, request)
            link.settle()
