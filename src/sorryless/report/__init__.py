"""Results as people and scripts read them."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sorryless.report import (
        following as following,
        gate as gate,
        revising as revising,
        terminal as terminal,
    )
else:

    def __getattr__(name: str) -> object:
        """Each module is loaded on first use, so that `sorryless --help` waits for none."""
        if name not in ("following", "gate", "revising", "terminal"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
