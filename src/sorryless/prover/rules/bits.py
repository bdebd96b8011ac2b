"""Rules for machine integers and characters, which go through the numbers that they stand for."""

from collections.abc import Iterator

from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Form, Tactic, written

_UNSIGNED = ("UInt8", "UInt16", "UInt32", "UInt64", "USize")
_SIGNED = ("Int8", "Int16", "Int32", "Int64", "ISize")
_FIXED_WIDTH = frozenset(("BitVec", *_UNSIGNED, *_SIGNED))
_BITWISE = {"HAnd.hAnd", "HOr.hOr", "HXor.hXor", "Complement.complement"}
_CLASSES = ("isAlphanum", "isAlpha", "isUpper", "isLower", "isDigit", "isWhitespace")
_OF_CHARACTERS = tuple(f"Char.{name}" for name in (*_CLASSES, "toUpper", "toLower", "toNat"))

RULES = RuleList()


@RULES.add(Phase.NORMALISE)
def as_numbers(goal: OpenGoal) -> Iterator[Move]:
    lemmas = [
        lemma.format(kind, view)
        for kinds, view in ((_UNSIGNED, "toNat"), (_SIGNED, "toInt"))
        for kind in kinds
        if kind in goal.symbols or (kind == "UInt32" and "Char" in goal.symbols)
        for lemma in ("{0}.le_iff_{1}_le", "{0}.lt_iff_{1}_lt", "← {0}.{1}_inj")
    ]
    if "Char" in goal.symbols:
        lemmas += ["Char.le_def", "Char.lt_def", "Char.ext_iff", *_OF_CHARACTERS[: len(_CLASSES)]]
    if lemmas:
        yield Move(Tactic("simp", (*written(goal.plain_definitions), *lemmas), at="*"), AMPLE)


@RULES.add(Phase.UNSAFE, when=lambda goal: goal.view.head == "Eq" and goal.reach & _BITWISE)
def bit_by_bit(goal: OpenGoal) -> Iterator[Move]:
    for kind in sorted(goal.symbols.intersection(_UNSIGNED + _SIGNED)):
        yield Move(Tactic(f"apply {kind}.toBitVec_inj.mp; ext", form=Form.INTRO))


@RULES.add(Phase.CLOSING, when=lambda goal: not goal.reach.isdisjoint(_OF_CHARACTERS))
def grind_unfolding_characters(goal: OpenGoal) -> Iterator[Move]:
    yield Move(Tactic("grind", written(goal.plain_definitions) + _OF_CHARACTERS), AMPLE)


@RULES.add(Phase.CLOSING, when=lambda goal: len(goal.variables) == 1)
def every_byte(goal: OpenGoal) -> Iterator[Move]:
    ((name, variable),) = goal.variables.items()
    if variable.head == "UInt8":
        yield Move(f"obtain ⟨{name}⟩ := {name}\nrevert {name}\ndecide +kernel", PATIENT)
    elif variable.head == "BitVec" and variable.type.args[0].name in map(str, range(9)):
        yield Move(f"revert {name}\ndecide +kernel", PATIENT)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.is_top and goal.symbols & _FIXED_WIDTH)
def bv_decide(goal: OpenGoal) -> Iterator[Move]:
    """It adds an axiom, so it is only for users who allow that one."""
    if goal.theory.may_use_sat:
        unfolding = Tactic("simp only", written(goal.plain_definitions), at="*")
        yield Move(f"{unfolding}\nbv_decide" if unfolding.lemmas else "bv_decide", 4 * PATIENT)
