"""What is built already, or can be fetched, and must not be built again without a word."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from subprocess import CompletedProcess

from sorryless.errors import EnvironmentFault
from sorryless.lean import elan
from sorryless.lean.toolchain import Toolchain, built_by, remedy
from sorryless.system import process

FETCH = ("exe", "cache", "get")
_BUILT = ".lake/build/lib/lean"
_MOST_LOOKED_AT = 20
_OPT_OUT = "To compile Mathlib all the same, set `fetch_cache = false`"


def rebuild_warning(root: Path, toolchain: Toolchain) -> str | None:
    """Two builds of one version can differ, as conda-forge's and elan's do."""
    if other := _other_commit(root / _BUILT, toolchain):
        return (
            f"warning: the project was built by another Lean (commit {other[:10]}, not "
            f"{toolchain.commit[:10]}). Lake will build it again, and then your editor will"
        )
    return None


class MathlibCache:
    """Mathlib takes hours to compile, and Lake fetches its cache only when it is updated."""

    def __init__(self, root: Path, mathlib: Path, revision: str, toolchain: Toolchain) -> None:
        self._root = root
        self._built = mathlib / _BUILT / "Mathlib"
        self._toolchain = toolchain
        self._key = f"{revision} {toolchain.commit}"
        # The stamp is in `.lake`, so that it is lost together with what was fetched.
        self._stamp = root / ".lake" / "sorryless-mathlib"

    def ensure(
        self, fetch: Callable[[], CompletedProcess[str]], say: Callable[[str], None]
    ) -> None:
        """Raises `EnvironmentFault` where the next build would compile Mathlib."""
        stamped = None
        with suppress(OSError):
            stamped = self._stamp.read_text()
        if stamped != self._key or not self._built.exists():
            say("Fetching Mathlib's cache")
            if (done := fetch()).returncode:
                failure = f"`lake exe cache get` fails: {process.first_error(done)}"
                if stamped or not any(self._built.rglob("*.olean")):
                    raise EnvironmentFault(f"{failure}. Run it in {self._root}. {_OPT_OUT}")
                say(f"warning: {failure}; going on with the Mathlib that is built")
            self.mark_fetched()
        self._require_same_lean()

    def mark_fetched(self) -> None:
        self._stamp.parent.mkdir(exist_ok=True)
        self._stamp.write_text(self._key)

    def _require_same_lean(self) -> None:
        if other := _other_commit(self._built, self._toolchain):
            raise EnvironmentFault(
                f"Mathlib is built by another Lean (commit {other[:10]}) than the one in "
                f"{self._toolchain.root}, which would compile it for hours: "
                f"{remedy(elan.pin_for(self._root))}. {_OPT_OUT}"
            )


def _other_commit(folder: Path, toolchain: Toolchain) -> str | None:
    """Several files are looked at, since Lake leaves those of modules that are gone."""
    oleans = islice(folder.rglob("*.olean"), _MOST_LOOKED_AT)
    commits = {commit for olean in oleans if (commit := built_by(olean))}
    return min(commits) if commits and toolchain.commit not in {*commits, ""} else None
