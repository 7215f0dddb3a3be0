"""A stand-in for Hugging Face on a loopback port."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.downloads = []
        """The file name and the starting offset of each download so far."""
        self.faults = {}
        """The fault for each file's next download: "cut" or "stall" half way, "damage", or "no_range"."""
        self.claimed_size = None
        self.authorizations = set()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.authorizations.add(self.headers["Authorization"])
        repository, name = re.match(
            r"(?:/api/models)?/([^/]+/[^/?]+)(?:/resolve/\w+/(.+))?", self.path
        ).groups()
        files = self.server.repositories.get(repository)
        if files is None:
            # Like the hub, which does not say whether a private repository exists.
            self._head(401, 0, {"X-Error-Code": "RepoNotFound"})
        elif name is None:
            listing = {"id": repository, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}
            self._head(200, len(body := json.dumps(listing).encode()))
            self.wfile.write(body)
        elif self.command == "HEAD":
            tag = hashlib.sha256(files[name]).hexdigest()
            self._head(200, self.server.claimed_size or len(files[name]), {"ETag": f'"{tag}"'})
        else:
            self._send_file(name, files[name])

    do_HEAD = do_GET

    def _send_file(self, name, content):
        fault = self.server.faults.pop(name, None)
        start = 0 if fault == "no_range" else int(re.sub(r"\D", "", self.headers.get("Range", "0")))
        self.server.downloads.append((name, start))
        body = content[start:]
        self._head(206 if start else 200, len(body))
        if fault == "damage":
            body = body[::-1]
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self.server.closing.wait()

    def _head(self, status, size, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": size, "X-Repo-Commit": COMMIT, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
