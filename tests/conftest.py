"""Every test runs real Lean. `make test` installs it and builds the worker first."""

import os
import shutil
import sys
from contextlib import nullcontext

import pytest
from hypothesis import settings
from programs import from_conda_forge
from scripted import Model
from support import DATA, EXAMPLE, Folder

import sorryless
from sorryless.keys import is_key
from sorryless.project.host import Host

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def lean_root():
    for name in set(os.environ) - {"SORRYLESS_LEAN", "SORRYLESS_CACHE"}:
        # No test may reach a real provider.
        if (
            name.startswith(("SORRYLESS_", "ELAN_TOOLCHAIN"))
            or name.endswith("_BASE_URL")
            or is_key(name)
        ):
            del os.environ[name]
    os.environ["SORRYLESS_STOP_ON_BUG"] = "1"
    if sys.platform == "linux":
        os.environ["PATH"] += f"{os.pathsep}{from_conda_forge('bubblewrap', 'bwrap')}"
    return sorryless.setup()


@pytest.fixture(scope="session")
def shared_host():
    with Host() as host:
        yield host


@pytest.fixture(autouse=True)
def warm(request, shared_host):
    """Calls share workers and job processes, unless a test is about their start or their end."""
    is_cold = request.node.get_closest_marker("cold")
    with nullcontext() if is_cold else sorryless.keep_warm(shared_host):
        yield


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path.resolve())


@pytest.fixture
def demo(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "demo", ignore=shutil.ignore_patterns(".*"))
    return Folder((tmp_path / "demo").resolve())


@pytest.fixture
def cases(tmp_path):
    shutil.copytree(DATA, tmp_path / "cases")
    return Folder((tmp_path / "cases").resolve())


@pytest.fixture
def model(request, monkeypatch):
    """A scripted model. It speaks Chat Completions, unless a test asks for other protocols."""
    with Model(getattr(request, "param", "openai")) as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted
