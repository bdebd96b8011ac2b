"""Only the bytes of the hole change, and the user's edits always survive."""

import os
import stat

import pytest
from hypothesis import given, strategies as st

from sorryless.errors import InputError
from sorryless.lean.wire import Edit
from sorryless.source.text import SourceText, Splice, apply_splices
from sorryless.source.writer import FileChanged, Writer

pytestmark = pytest.mark.fast

chunks = st.lists(
    st.one_of(st.sampled_from(["\n", "\r\n", "\r", "𝔸", "é", " "]), st.text(max_size=3))
).map(lambda parts: "x" + "".join(parts))


def fill(source, text, after):
    start = source.lean.index(b"sorry", len(after.replace("\r\n", "\n").encode()))
    return source.splice_for(Edit(start=start, stop=start + 5, text=text, role="tactic"))


@given(chunks, chunks)
def test_only_the_hole_changes_whatever_the_text_around_it(before, after):
    source = SourceText(f"{before}sorry{after}".encode())
    assert (
        apply_splices(source.raw, [fill(source, "rfl", before)]) == f"{before}rfl{after}".encode()
    )


@given(st.lists(st.tuples(chunks, chunks), min_size=1, max_size=3), chunks)
def test_lean_reads_exactly_the_fills_and_taking_them_back_restores_every_byte(
    tmp_path_factory, pieces, end
):
    path, edits, seen = tmp_path_factory.mktemp("fills") / "A.lean", [], ""
    path.write_bytes(original := ("".join(f"{text}sorry" for text, _ in pieces) + end).encode())
    writer, expected = writer_for(path), ""
    for text, proof in pieces:
        proof, seen = proof.replace("\r", ""), seen + text
        edits.append(fill(writer.base, proof, seen))
        seen, expected = seen + "sorry", expected + text.replace("\r\n", "\n") + proof
    writer.write({str(number): [edit] for number, edit in enumerate(edits)})
    assert SourceText(path.read_bytes()).text == expected + end.replace("\r\n", "\n")
    writer.write({})
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"a\r\nsorry\r\nb\n", b"a\r\nx\r\ny\r\nb\n"),
        (b"a\r\nsorry\nb\r\n", b"a\r\nx\ny\nb\r\n"),
        (b"a\r\nsorry", b"a\r\nx\r\ny"),
        (b"sorry", b"x\ny"),
    ],
)
def test_new_lines_end_like_the_line_of_the_hole(raw, expected):
    assert apply_splices(raw, [fill(SourceText(raw), "x\ny", "")]) == expected


def writer_for(path):
    return Writer(path, SourceText(path.read_bytes()))


def test_mode_and_symlink_stay(folder):
    real = folder.write("real/A.lean", "sorry\n")
    real.chmod(0o754)
    link = folder.root / "A.lean"
    link.symlink_to(real)
    writer_for(link).write({"a": [Splice(0, 5, b"rfl")]})
    assert link.is_symlink()
    assert real.read_text() == "rfl\n"
    assert stat.S_IMODE(real.stat().st_mode) == 0o754
    assert os.listdir(real.parent) == ["A.lean"]  # noqa: PTH208


def test_nothing_is_written_over_an_edit(folder):
    path = folder.write("A.lean", "sorry\n")
    writer = writer_for(path)
    path.write_text("sorry\n-- mine\n")
    with pytest.raises(FileChanged):
        writer.write({"a": [Splice(0, 5, b"rfl")]})
    assert path.read_text() == "sorry\n-- mine\n"
    assert list(folder.root.iterdir()) == [path]


def test_a_file_without_write_bits_is_left_alone(folder):
    path = folder.write("A.lean", "sorry\n")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        writer_for(path).write({"a": [Splice(0, 5, b"rfl")]})
    assert path.read_text() == "sorry\n"


@given(st.data())
def test_patches_can_be_taken_back_after_the_user_adds_lines(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("rebase") / "A.lean"
    lines = [f"theorem t{n} := sorry\n" for n in range(data.draw(st.integers(1, 6)))]
    path.write_text("".join(lines))
    writer = writer_for(path)
    filled = data.draw(st.sets(st.sampled_from(range(len(lines)))))
    width = len(lines[0])
    writer.write({str(n): [Splice((n + 1) * width - 6, (n + 1) * width - 1, b"p")] for n in filled})

    on_disk = path.read_text().splitlines(keepends=True)
    for note in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(lines)))
        on_disk.insert(at, f"-- é {note}\n")
        lines.insert(at, f"-- é {note}\n")
    path.write_text("".join(on_disk))

    writer.rebase()
    assert writer.content == path.read_bytes()
    assert set(writer.patches) == set(map(str, filled))
    writer.write({})
    assert path.read_text() == "".join(lines)


def test_a_proof_that_the_user_touched_becomes_theirs(folder):
    path = folder.write("A.lean", "a := sorry\nb := sorry\n")
    writer = writer_for(path)
    writer.write({"a": [Splice(5, 10, b"rfl")], "b": [Splice(16, 21, b"rfl")]})
    path.write_text("a := Eq.refl _\nb := rfl\n")
    writer.rebase()
    writer.write({})
    assert path.read_text() == "a := Eq.refl _\nb := sorry\n"
