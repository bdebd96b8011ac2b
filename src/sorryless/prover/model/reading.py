"""From a model's text to proposals and statements. Lean parses it, and none of it runs here.

How a proof fits the author's holes is guessed from its layout. The judge checks what is chosen.
"""

import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sorryless.errors import first_line
from sorryless.judge.demands import plain_text
from sorryless.judge.disproof import vet
from sorryless.judge.verdict import MAX_CANDIDATE_BYTES
from sorryless.lean.wire import Command, Hole, Outline
from sorryless.prover.context import Context, Sketch
from sorryless.prover.model.task import LOOKUP_SECONDS, scope_of
from sorryless.prover.model.workbench import Unusable
from sorryless.prover.script.proof import words
from sorryless.prover.search.notebook import stated_for
from sorryless.source.body import whole
from sorryless.source.layout import written_layouts
from sorryless.source.proposal import DoesNotFit, Lemma, Proposal, edits_for
from sorryless.source.site import Site

SCRATCH_NAME = "sorryless_goal"

# A reply that is a whole file has these around its proof. The real file has its own.
_SETTING = {"open", "namespace", "section", "end", "set_option", "variable", "universe"}
_QUERIES = {"#check", "#eval", "#print", "#reduce"}

_THEOREM = re.compile(r"^\s*(private |protected )?(theorem|lemma|example)\b", re.MULTILINE)
_COMMENT = re.compile(r"--[^\n]*|/-.*?-/", re.DOTALL)
_BLANK = r"(?:\s|--[^\n]*\n)*"


def read_proof(
    context: Context, proof: str, helpers: str = "", fills: Sequence[str] = ()
) -> Proposal:
    """`proof` is a bare proof, or a whole theorem with helpers. The result may be elaborated."""
    proof, helpers = normalised(proof), normalised(helpers)
    lemmas = [_helper(helpers, command) for command in commands_in(context, helpers)]
    if _THEOREM.search(proof) or any(c.body for c in _outline(context, proof).commands):
        proof, above = _from_file(context, proof)
        lemmas += above
    names = _free_names(context, [lemma.name for lemma in lemmas])
    lemmas = [Lemma(_renamed(lemma.text, names)) for lemma in lemmas]
    if fills:
        found = _fill_readings(context.site, [_renamed(normalised(fill), names) for fill in fills])
    else:
        found = _readings(context.site, _renamed(proof, names))
    return _first_that_parses(context, [replace(p, helpers=tuple(lemmas)) for p in found])


def read_sketch(
    context: Context, lemmas: Sequence[str], proof: str, fills: Sequence[str] = ()
) -> Sketch:
    stated = [read_statement(context, text) for text in lemmas]
    names = _free_names(context, [lemma.name for lemma in stated])
    sketch = read_proof(context, _renamed(proof, names), fills=[_renamed(f, names) for f in fills])
    # The judge is given the lemmas above the proof already, should the proof state them again.
    own = {names.get(_last(lemma.name), _last(lemma.name)) for lemma in stated}
    helpers = tuple(helper for helper in sketch.helpers if _last(helper.name) not in own)
    statements = tuple(_renamed(lemma.text, names) for lemma in stated)
    given = (_proof_in(context, _renamed(normalised(text), names)) for text in lemmas)
    return Sketch(statements, replace(sketch, helpers=helpers), tuple(given))


def _proof_in(context: Context, theorem: str) -> Proposal | None:
    """A lemma may come with its proof, which is then judged before anyone looks for another."""
    outline = _outline(context, theorem)
    if outline.error or len(outline.commands) != 1 or (body := outline.commands[0].body) is None:
        return None
    text = part_of(theorem, body.start, body.stop)
    return None if "sorry" in words(text) else whole(text)


def read_statement(context: Context, text: str) -> Lemma:
    """A theorem up to its `:=`, from that, from a whole theorem, or from a proposition."""
    text = normalised(text).strip()
    if not _THEOREM.search(text):
        text = f"theorem {SCRATCH_NAME} :\n{textwrap.indent(text, '    ')}"
    if _outline(context, text).error:
        text = text.removesuffix("by").rstrip().removesuffix(":=") + "\n  := sorry"
    match commands_in(context, text):
        case [Command(name=str(), body=body) as command] if body:
            return _helper(text, command, body.start)
    raise Unusable(f"This is not one theorem with a name: {first_line(text)}")


def read_correction(context: Context, text: str) -> str | None:
    """The target up to its `:=`, with the signature of the theorem in the text."""
    site, own = context.site, context.site.own_text().lstrip(" ")
    try:
        statement = read_statement(context, text).text
        (old,), (new,) = (commands_in(context, t) for t in (own, f"{statement} := sorry"))
    except (Unusable, ValueError):
        return None
    if vet(context.lean, site, [statement], LOOKUP_SECONDS) or SCRATCH_NAME in statement:
        return None
    name = r"\S+\s+[^\s:({\[]+"
    kept = re.match(name, part_of(own, old.keyword_start, old.span.stop))
    signature = re.sub(name, "", part_of(statement, new.keyword_start, new.span.stop), count=1)
    return kept and part_of(own, 0, old.keyword_start) + kept[0] + signature


def name_in(statement: str) -> str:
    """The last part of the name of the first declaration in the text."""
    found = re.search(r"\b(?:theorem|lemma|def)\s+([^\s:({\[]+)", _COMMENT.sub("", statement))
    return _last(found[1]) if found else ""


def require_plain(context: Context, term: str) -> None:
    """The judge's rule on syntax, for a term that a tool is about to elaborate."""
    statement = f"theorem {SCRATCH_NAME} : (\n{textwrap.indent(normalised(term), '  ')}\n  )"
    if objection := vet(context.lean, context.site, [statement], LOOKUP_SECONDS):
        raise Unusable(f"Refused: {objection}")


def normalised(text: str) -> str:
    if len(text) > MAX_CANDIDATE_BYTES:
        raise Unusable(f"It is longer than {MAX_CANDIDATE_BYTES} bytes.")
    text = textwrap.dedent(text.replace("\r\n", "\n").replace("\r", "\n"))
    # `lemma` is Mathlib's word, and models use it everywhere.
    return re.sub(r"(?m)^((?:private )?)lemma ", r"\1theorem ", text)


def _outline(context: Context, text: str) -> Outline:
    return context.lean.outline(
        context.site.target.command, text, LOOKUP_SECONDS, context.site.draft
    )


def commands_in(context: Context, text: str) -> Sequence[Command]:
    outline = _outline(context, text)
    if error := outline.error:
        line = text.split("\n")[error.line - 1].strip()
        raise Unusable(f"Syntax error at `{line}`: {error.text}")
    return outline.commands


def _from_file(context: Context, text: str) -> tuple[str, list[Lemma]]:
    """The proof of the target, and whatever else the text adds to the file."""
    commands = [c for c in commands_in(context, text) if c.keyword not in _SETTING | _QUERIES]
    stated = [command for command in commands if command.body]
    named = [c for c in stated if c.name and _last(c.name) == _last(context.site.target.label)]
    main = next(reversed(named or stated), None)
    if main is None or main.body is None:
        raise Unusable("There is no proof in it.")
    goal = scope_of(context)

    def is_new(command: Command) -> bool:
        return not (command.name and context.lean.show(goal, command.name, LOOKUP_SECONDS))

    helpers = [_helper(text, c) for c in commands if c is not main and is_new(c)]
    proof = part_of(text, main.body.start, main.body.stop)
    return f"fun\n  {proof}" if proof.startswith("|") else proof, helpers


def _helper(text: str, command: Command, stop: int | None = None) -> Lemma:
    """It is made private, so that its name cannot clash with one in another module."""
    modifiers = part_of(text, command.span.start, command.keyword_start)
    is_marked = command.keyword not in ("theorem", "def") or re.search(
        r"(private|protected)\s+$", modifiers
    )
    rest = part_of(text, command.keyword_start, stop or command.span.stop).rstrip()
    return Lemma(modifiers + ("" if is_marked else "private ") + rest, command.name or "")


def _free_names(context: Context, names: Sequence[str]) -> dict[str, str]:
    """Jobs are judged apart, so a name that another job of this file has used must give way."""
    found = {}
    for name in filter(None, map(_last, names)):
        candidates = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        key = stated_for(context.site.target.label, name)
        found[name] = context.notebook.name(key, candidates, lambda _: True)
    return found


def _renamed(text: str, names: dict[str, str]) -> str:
    return re.sub(r"[\w'!?]+", lambda word: names.get(word[0], word[0]), text)


def _first_that_parses(context: Context, proposals: list[Proposal]) -> Proposal:
    site, objections = context.site, []
    for proposal in proposals:
        try:
            edits = edits_for(site.source, site.target, proposal)
        except DoesNotFit as misfit:
            raise Unusable(f"Rejected: {misfit}") from None
        reading = context.lean.read(site.target.command, edits, LOOKUP_SECONDS, site.draft)
        if (objection := plain_text(reading)) is None:
            named = zip(proposal.helpers, reading.helpers, strict=True)
            return replace(proposal, helpers=tuple(replace(h, name=r.name) for h, r in named))
        objections.append(f"Rejected: {objection}")
        if reading.parse_error is None:
            raise Unusable(objections[-1])
    holes = len(site.target.holes)
    raise Unusable(
        objections[0]
        if objections
        else f"The theorem has {holes} holes. Keep all of its text around them, or give `fills`."
    )


def part_of(text: str, start: int, stop: int) -> str:
    """Between two of Lean's offsets."""
    return text.encode()[start:stop].decode()


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _readings(site: Site, proof: str) -> Iterator[Proposal]:
    """What the text may mean, likeliest first: all that follows `:=`, or the fill for one hole."""
    holes, around = site.target.holes, _around_holes(site)
    proof = textwrap.dedent(proof).strip("\n").rstrip().removeprefix(":=").lstrip(" ")
    is_bare = [_COMMENT.sub("", text).split() for text in around] in ([[], []], [["by"], []])
    if not is_bare and (found := _between(around, proof)):
        fills = (_moved(proof, *span, hole) for span, hole in zip(found, holes, strict=True))
        yield Proposal(fills=tuple(fills))
    if len(holes) != 1:
        return
    yield from (Proposal(fills=(fill,)) for fill in written_layouts(site.source, holes[0], proof))
    if is_bare and not _COMMENT.search("".join(around)):
        yield Proposal(body=proof)  # With `termination_by`, say, which cannot stand in a hole.


def _fill_readings(site: Site, proofs: Sequence[str]) -> Iterator[Proposal]:
    """One proof for each hole."""
    holes = site.target.holes
    if len(proofs) != len(holes):
        raise Unusable(f"There are {len(holes)} holes, and {len(proofs)} fills.")
    choices = [
        written_layouts(site.source, hole, text) for hole, text in zip(holes, proofs, strict=True)
    ]
    for rank in range(max(map(len, choices), default=0)):
        yield Proposal(fills=tuple(fills[min(rank, len(fills) - 1)] for fills in choices))


def _around_holes(site: Site) -> list[str]:
    """The author's text after `:=`, in the pieces that its holes cut it into."""
    target = site.target
    if target.body is None:
        return []
    marks = [at for hole in target.holes for at in (hole.span.start, hole.span.stop)]
    spans = list(pairwise([target.body.start, *marks, target.body.stop]))[::2]
    first, *rest = (site.source.between(start, stop) for start, stop in spans)
    return [first.removeprefix(":="), *rest]


def _between(around: list[str], proof: str) -> list[tuple[int, int]] | None:
    """Where the proof has something else in each hole's place, if it keeps the author's text."""
    if len(around) < 2:
        return None
    first, *inner, last = around
    if (match := re.match(_loosely(first), proof)) is None:
        return None
    found, start = [], match.end()
    for text in inner:
        # A fill may have bullets of its own, so the author's is known by its indentation.
        exact = re.compile(re.escape(text.rstrip() or text)).search(proof, start + 1)
        if (match := exact or re.compile(_loosely(text)).search(proof, start + 1)) is None:
            return None
        found.append((start, match.start()))
        start = match.end()
    ending = re.compile(_loosely(last) + r"\Z").search(proof, start)
    return [*found, (start, ending.start())] if ending else None


def _loosely(text: str) -> str:
    return _BLANK.join(["", *map(re.escape, re.findall(r"\w+|\S", _COMMENT.sub("", text)))])


def _moved(proof: str, start: int, stop: int, hole: Hole) -> str:
    """That part of the proof, with its lines shifted as far as its first is."""
    text = proof[start:stop].strip()
    start = proof.index(text, start)
    shift = hole.column - (start - proof.rfind("\n", 0, start) - 1)
    if not hole.is_tactic or "\n" not in proof[:start]:
        return text
    return re.sub(r"\n( *)", lambda line: "\n" + " " * max(len(line[1]) + shift, 1), text)
