"""What each rule and lemma source did in one job. `sorryless bench rules` adds these up."""

from dataclasses import dataclass


@dataclass
class RuleUse:
    """How often a rule was tried, its CPU seconds, and whether the job's proof used it."""

    tries: int = 0
    seconds: float = 0.0
    is_in_proof: bool = False


Trace = dict[str, RuleUse]
"""By the name of the rule."""
