"""Telling a model where a name or a tactic comes from, when the file does not import it."""

import re
from collections.abc import Iterator

from sorryless.prover.model.workbench import Workbench
from sorryless.prover.script.proof import words

_UNKNOWN = re.compile(r"[Uu]nknown (?:identifier|constant) `([^`\s]+)`")
_MOST_NAMES = 2
_MATHLIB = (
    *("ring", "ring_nf", "linarith", "nlinarith", "norm_num", "positivity", "field_simp"),
    *("gcongr", "interval_cases", "fun_prop", "tauto", "push_neg", "use", "polyrith"),
)
_TACTICS = {
    "mvcgen": "Std.Tactic.Do",
    "bv_decide": "Std.Tactic.BVDecide",
    "aesop": "Aesop",
    "by_contra": "Batteries",
    **dict.fromkeys(_MATHLIB, "Mathlib"),
}


def missing_imports(bench: Workbench, given: str, answer: str) -> Iterator[str]:
    """Lines to add to Lean's `answer` about the text that was `given`."""
    for name in [*dict.fromkeys(_UNKNOWN.findall(answer))][:_MOST_NAMES]:
        # A short name with no namespace is a variable that is out of scope.
        if ("." in name or "_" in name) and (found := bench.declaring_module(name)):
            yield "`{}` is declared in {}, which the file does not import.".format(*found)
    if "unknown tactic" in answer:
        for tactic in sorted(words(given) & _TACTICS.keys()):
            if not bench.imports(library := _TACTICS[tactic]):
                yield f"`{tactic}` comes with {library}, which the file does not import."
