"""What an agent has stated and proved for one theorem, and not yet submitted."""

from dataclasses import dataclass, field, replace

from sorryless.execute.split import Admitted
from sorryless.prover.model.reading import name_in
from sorryless.prover.script.proof import words
from sorryless.source.proposal import Lemma, Proposal


@dataclass(eq=False)
class StatedLemma:
    name: str
    statement: str
    proved: tuple[Lemma, ...] = ()
    """Its own helpers and then itself with a proof, which may use the lemmas before it."""

    def keep(self, proof: Proposal, text: str) -> None:
        self.proved = (*proof.helpers, Lemma(text, self.name))


@dataclass
class Pad:
    """`source` is the theorem's text. All else is judged again when it is submitted."""

    source: str
    lemmas: list[StatedLemma] = field(default_factory=list)
    proof: Proposal | None = None
    """The last that was accepted, or that follows from the lemmas."""
    spare_helpers: dict[str, str] = field(default_factory=dict)

    def named(self, name: str) -> StatedLemma | None:
        return next((own for own in self.lemmas if own.name == name.rpartition(".")[2]), None)

    def statements_up_to(self, lemma: StatedLemma | None) -> tuple[str, ...]:
        count = self.lemmas.index(lemma) + 1 if lemma else 0
        return tuple(own.statement for own in self.lemmas[:count])

    def split(self, parent: StatedLemma | None, split: Admitted) -> list[StatedLemma]:
        """A lemma that is stated again in the same words stays proved."""
        new = []
        for found, statement in zip(split.lemmas, split.sketch.statements, strict=True):
            name = found.label.rpartition(".")[2]
            if (old := self.named(name)) is not None:
                self.lemmas.remove(old)
            is_same = old is not None and old.statement.split() == statement.split()
            new.append(old if old and is_same else StatedLemma(name, statement))
        at = self.lemmas.index(parent) if parent else len(self.lemmas)
        self.lemmas[at:at] = new
        if parent:
            parent.keep(split.sketch.proof, split.text)
        else:
            self.proof = split.sketch.proof
        return new

    def used_by(self, text: str) -> list[StatedLemma]:
        """Those that the text names and does not state, and those that their proofs name."""
        named, found = words(text), list[StatedLemma]()
        stated = set(map(name_in, text.split("\n")))
        for lemma in reversed(self.lemmas):
            if lemma.name in named - stated:
                found.insert(0, lemma)
                named |= words("\n".join(part.text for part in lemma.proved))
        return found

    def needs(self) -> list[StatedLemma]:
        proof = self.proof or Proposal()
        helpers = (helper.text for helper in proof.helpers)
        return self.used_by("\n".join([proof.body or "", *proof.fills, *helpers]))

    def assembled(self) -> Proposal | None:
        if self.proof is None or not all(lemma.proved for lemma in self.needs()):
            return None
        helpers = (part for lemma in self.needs() for part in lemma.proved)
        return replace(self.proof, helpers=(*helpers, *self.proof.helpers))

    def standing(self) -> str:
        """What is left to do."""
        if left := [lemma.name for lemma in self.needs() if not lemma.proved]:
            return f"Left to prove, each by its name as `theorem`: {', '.join(left)}."
        if self.proof is None:
            return "A proof that names the lemma gets it as a helper."
        return "Nothing is written until you call submit, which then needs no `proof`."
