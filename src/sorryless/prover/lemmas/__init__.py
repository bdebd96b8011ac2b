"""Inventing the lemmas that a proof needs. `docs/invention.md` describes the method."""

from sorryless.prover.lemmas.analogy import analogies
from sorryless.prover.lemmas.conjecturing import LemmaSource, laws
from sorryless.prover.lemmas.contents import contents
from sorryless.prover.lemmas.exploration import FAR, NEAR
from sorryless.prover.lemmas.generalisation import generalisations, side_conditions
from sorryless.prover.lemmas.invariants import invariants
from sorryless.prover.lemmas.lookalikes import lookalikes, twins

SOURCES = (
    LemmaSource("lookalike", lookalikes, reach=None),
    LemmaSource("contents", contents, reach=None),
    LemmaSource("twin", twins, NEAR),
    LemmaSource("analogy", analogies, NEAR),
    LemmaSource("invariant", invariants, NEAR),
    LemmaSource("generalisation", generalisations, NEAR),
    LemmaSource("side_condition", side_conditions, NEAR),
    LemmaSource("exploration", laws, NEAR),
    LemmaSource("far_exploration", laws, FAR),
)
