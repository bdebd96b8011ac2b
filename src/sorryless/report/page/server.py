"""Serving the page on loopback. It only reads."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sorryless.errors import EnvironmentFault, SorrylessError
from sorryless.report.page.content import page

_HOST = "127.0.0.1"


class PageServer(ThreadingHTTPServer):
    """Serves the page, and the state that it polls for. With port 0 the system picks a port."""

    def __init__(self, port: int, read_state: Callable[[], str]) -> None:
        self.read_state = read_state
        try:
            super().__init__((_HOST, port), _Handler)
        except OSError as error:
            raise EnvironmentFault(f"cannot serve on port {port}: {error.strerror}") from None

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    """Answers one request. A state that the page has already is not sent again."""

    server: PageServer

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        # Any site can point a name of its own at loopback, and would then read the sources.
        if self.headers.get("Host", "").partition(":")[0] not in (_HOST, "localhost"):
            self._reply(HTTPStatus.FORBIDDEN, "text/plain", f"Open {self.server.url}")
        elif path not in ("/", "/state.json"):
            self._reply(HTTPStatus.NOT_FOUND, "text/plain", "There is no such page.")
        else:
            try:
                state = self.server.read_state()
            except SorrylessError as error:
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, "text/plain", str(error))
                return
            if path == "/":
                self._reply(HTTPStatus.OK, "text/html", page(state, is_live=True))
            else:
                self._reply(HTTPStatus.OK, "application/json", state)

    def _reply(self, status: HTTPStatus, kind: str, text: str) -> None:
        content = text.encode(errors="replace")
        tag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
        is_known = status is HTTPStatus.OK and self.headers.get("If-None-Match") == tag
        with suppress(ConnectionError):
            self.send_response(HTTPStatus.NOT_MODIFIED if is_known else status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Cache-Control", "no-cache")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("ETag", tag)
            self.end_headers()
            self.wfile.write(b"" if is_known else content)

    def log_message(self, format: str, *args: object) -> None:
        """The page asks every second, which would bury all else in the terminal."""
