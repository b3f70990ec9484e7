"""For the programs beside it, which run in the spark environment as `PROGRAM FOLDER OWNER`.

Each writes its port to FOLDER/port once it is ready, and ends when the process OWNER does.
"""

import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER, OWNER = Path(sys.argv[1]), int(sys.argv[2])


def serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            try:
                status, body = 200, answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            except Exception as error:
                status, body = 400, str(error)[:12000].encode()
            self.send_response(status)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    (FOLDER / "port.new").write_text(str(server.server_port))
    (FOLDER / "port.new").rename(FOLDER / "port")
    server.serve_forever()


def end_with_owner():
    while Path(f"/proc/{OWNER}").exists():
        time.sleep(1)
    os._exit(0)  # The JVM ends when its input does.


threading.Thread(target=end_with_owner, daemon=True).start()
