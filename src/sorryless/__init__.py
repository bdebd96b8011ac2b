"""Fills the sorries of a Lean 4 project. Only Lean's kernel decides what is proved.

    >>> import sorryless
    >>> result = sorryless.prove("MyProject", theorem_time=10)
    >>> [target.name for target in result.targets if target.status != "proved"]

The names exported here are the public interface; `docs/python.md` describes them.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sorryless.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that `sorryless --help` does not wait for it."""
        import importlib

        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("sorryless.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'sorryless' has no attribute {name!r}")
