"""Settings, Lake's configuration and toolchain pins."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from sorryless.errors import InputError
from sorryless.lean.lakefile import Lakefile
from sorryless.lean.toolchain import Toolchain
from sorryless.settings import Settings, load_settings

pytestmark = pytest.mark.fast


def test_flags_outrank_variables_which_outrank_the_file(folder, monkeypatch):
    text = 'jobs = 1\r\ntime = 2\r\ntheorem-time = 3\r\nallow_axiom = ["a.*"]\r\n'
    folder.write("sorryless.toml", text.encode("utf-8-sig"))
    monkeypatch.setenv("SORRYLESS_JOBS", "4")
    monkeypatch.setenv("SORRYLESS_TIME", "5")
    settings = load_settings(folder.root, {"jobs": 6, "time": None})
    assert (settings.jobs, settings.time, settings.theorem_time) == (6, 5, 3)
    assert settings.allow_axiom == ("a.*",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("jobs = ", "line 1|end of document"),
        ("job = 2", "job: no such setting"),
        ("time = -1", "time: input should be greater than 0"),
        ("jobs = true", "expected a number"),
        ("jobs = 2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_settings_file_names_the_cause(folder, text, cause):
    folder.write("sorryless.toml", text)
    with pytest.raises(InputError, match=f"sorryless.toml.*({cause})"):
        load_settings(folder.root, {})


@pytest.mark.parametrize(
    ("library", "path", "module"),
    [
        ({}, "A/B.lean", ("A", "B")),
        ({}, "Scratch.lean", None),
        ({"srcDir": "src"}, "src/A.lean", ("A",)),
        ({"srcDir": "src"}, "A.lean", None),
        ({"roots": ["X"]}, "X/Y.lean", ("X", "Y")),
        ({"globs": "A.+"}, "A.lean", None),
        ({"globs": ["T.*"]}, "T/U.lean", ("T", "U")),
        ({}, "Main.lean", ("Main",)),
    ],
)
def test_which_files_are_modules(library, path, module):
    table = {"lean_lib": [{"name": "A", **library}], "lean_exe": [{"name": "x", "root": "Main"}]}
    assert Lakefile.model_validate({"name": "p", **table}).module_of(Path(path)) == module


@pytest.mark.parametrize(
    ("pin", "fits"),
    [
        ("leanprover/lean4:v4.33.0", True),
        ("4.33.0", True),
        ("leanprover/lean4:stable", True),
        ("leanprover/lean4:v4.33.0-rc1", False),
        ("leanprover/lean4:v14.33.0", False),
        ("leanprover/lean4:nightly-2026-01-01", False),
    ],
)
def test_pins(pin, fits):
    assert Toolchain(Path(), "4.33.0", "", "").satisfies(pin) is fits


def test_help_loads_no_heavy_library():
    code = "import sys, sorryless.cli.main; print({'pydantic', 'rattler'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


VALUES = ['"a b"', "0", "2", "-1", "inf", "true", "[]", '["a"]', "[[1]]", "{ a = 1 }", "1979-05-27"]
PAIRS = st.tuples(st.sampled_from([*Settings.model_fields, "other"]), st.sampled_from(VALUES))


@given(st.lists(PAIRS, max_size=3, unique_by=lambda pair: pair[0]), st.sampled_from(["\n", "\r\n"]))
def test_any_settings_are_read_whole_or_refused_by_key(tmp_path_factory, pairs, line_end):
    text = line_end.join(f"{key} = {value}" for key, value in pairs)
    (root := tmp_path_factory.mktemp("settings")).joinpath("sorryless.toml").write_bytes(
        text.encode()
    )
    try:
        given = {"stop_on_bug", *dict(pairs)}  # All tests have that one in their environment.
        assert load_settings(root, {}).model_fields_set == given
    except InputError as error:
        assert any(f"sorryless.toml: {key}" in str(error) for key, _ in pairs)
