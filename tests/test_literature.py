"""Fetching the planner's sources, from an https server of the test's own."""

import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest
import trustme
from support import commit_all

from sorryless.deadline import Deadline
from sorryless.errors import InputError
from sorryless.prover.model import literature
from sorryless.prover.model.literature import Shelf

pytestmark = pytest.mark.fast

PAGES = {"/page": b"A proof.", "/binary": b"a\0b", "/long": b"a" * (2 * 2**20 + 1)}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        if ".git/" in path:
            variables = {
                "GIT_PROJECT_ROOT": self.server.root,
                "GIT_HTTP_EXPORT_ALL": "1",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            backend = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
            )
            reply = b"200 OK\r\n" + backend.stdout
        elif path == "/away":
            reply = f"302 Found\r\nLocation: http://{self.headers['Host']}/page\r\n\r\n".encode()
        else:
            reply = b"200 OK\r\n\r\n" + PAGES[path] if path in PAGES else b"404 Gone\r\n\r\n"
        head, _, body = reply.partition(b"\r\n\r\n")
        self.wfile.write(b"HTTP/1.0 %b\r\nContent-Length: %d\r\n\r\n%b" % (head, len(body), body))

    do_POST = do_GET


@pytest.fixture
def url(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for variable in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket, server.root = context.wrap_socket(server.socket, True), str(tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def repository(folder, name, *versions):
    for files in versions:
        for file, content in files.items():
            folder.write(f"{name}/{file}", content)
        commit_all(folder.root / name)


def test_pages_are_read_and_each_failure_is_named(folder, url):
    names = ("page", "binary", "long", "away", "missing")
    reading = Shelf([f"{url}/{n}" for n in names], folder.root, folder.root).read(Deadline())
    assert reading.texts == {f"{url}/page": "A proof."}
    causes = ("not text", "longer than", "away from https", "404")
    assert all(cause in text for cause, text in zip(causes, reading.failures, strict=True))


def pdf(content):
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R%b>>" % font,
        b"<</Length %d>>stream\n%b\nendstream" % (len(content), content),
    ]
    file, table = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, text in enumerate(objects, start=1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, text)
    return file + table + b"trailer<</Root 1 0 R/Size 5>>\nstartxref\n%d\n%%%%EOF" % len(file)


def test_a_pdf_is_read_for_its_text(folder):
    folder.write("paper.pdf", pdf(b"BT /F 9 Tf (By induction.) Tj ET" + b" " * 2**21))
    folder.write("scan.pdf", pdf(b""))
    folder.write("cut.pdf", b"%PDF-1.7")
    reading = Shelf(["paper.pdf", "scan.pdf", "cut.pdf"], folder.root, folder.root).read(Deadline())
    assert reading.texts == {"paper.pdf": "By induction."}
    assert "no text" in reading.failures[0] and "cannot be read" in reading.failures[1]


def test_a_clone_is_shallow_and_capped_in_size(folder, url, monkeypatch):
    monkeypatch.setattr(literature, "MOST_REPOSITORY_BYTES", 2**20)
    old, new = {"A.lean": Random(1).randbytes(2**21)}, {"A.lean": "def a := 1", "a.bin": "x"}
    repository(folder, "small.git", old, new)
    repository(folder, "packed.git", {"zeros.md": b"0" * 2**21})
    clones = folder.root / "clones"
    reading = Shelf([f"{url}/small.git", f"{url}/packed.git"], folder.root, clones).read(Deadline())
    assert reading.failures == [f"{url}/packed.git: it is larger than 1 MB"]
    assert reading.texts == {"small.git/A.lean": "def a := 1"}
    assert len(list(clones.iterdir())) == 1 and not list(clones.glob("*/.git"))


@pytest.mark.parametrize("source", ["http://127.0.0.1/a", "git+file:///a", "a@127.0.0.1:b.git"])
def test_nothing_but_https_is_fetched(folder, source):
    with pytest.raises(InputError, match="https"):
        Shelf([source], folder.root, folder.root)
