"""The worker answers every request once, in order, whatever is in it."""

import pytest
from hypothesis import given, strategies as st

from sorryless.lean.build import worker_path
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.toolchain import find_toolchain
from sorryless.lean.worker_process import WorkerProcess
from sorryless.source.text import SourceText

pytestmark = pytest.mark.fast

AWKWARD = st.sampled_from(["\n", "\r", "\0", "\x7f", "\u2028", '"', "\\", "𝔸", "cancel\n", "\\u00"])
TEXT = st.lists(AWKWARD | st.text(max_size=3), max_size=6).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
OPS = ["survey", "hole", "tactic", "examine", "read", "draft", "syntax", "describe", "nonsense"]
OPS += ["expect", "rest"]
FIELDS = ["goal", "command", "hole", "first", "member", "edits", "names", "text", "attempt"]


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    root, toolchain = tmp_path_factory.mktemp("protocol"), find_toolchain()
    session = Session(lambda: WorkerProcess(worker_path(toolchain), toolchain, root))

    def opened(text):
        session.document = Document(root / "T.lean", text, session.header(text))
        session.load()
        return session

    yield opened("").lend(), opened
    session.close()


@given(TEXT.filter(lambda text: "\r" not in text and "-" not in text and "/" not in text))
def test_places_are_right_after_any_text(worker, text):
    source = SourceText(f"/- {text} -/ theorem t : True := sorry".encode())
    ((hole,),) = (declaration.holes for declaration in worker[1](source.text).survey())
    assert source.between(hole.span.start, hole.span.stop) == "sorry"
    assert source.offset_at(hole.line, hole.column) == hole.span.start


@given(TEXT)
def test_any_text_comes_back_as_it_was_sent(worker, text):
    name = "a" + text.replace("»", "")
    assert worker[0].call("header", text=f"import «{name}».b")["imports"][-1] in (
        f"«{name}».b",
        f"{name}.b",
    )


@given(st.sampled_from(OPS), st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=4))
def test_a_request_is_answered_or_refused_and_the_next_gets_its_own_reply(worker, op, fields):
    connection, opened = worker
    opened("theorem t : True := sorry")
    try:
        connection.call(op, **fields)
    except WorkerRefused as refusal:
        assert str(refusal)
    assert connection.call("header", text="import A")["imports"][-1] == "A"
