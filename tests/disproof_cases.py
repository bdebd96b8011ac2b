"""Mutated definitions, for which an exhaustive run in Lean says what must be disproved.

Run it as `python tests/disproof_cases.py MUTANTS FILE...` on files of theorems without proofs.
"""

import random
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support import DATA, Folder

import sorryless

CHANGES = [
    *((f" {a} ", f" {b} ") for a, b in ("+*", "*+", "-+", "≤<", "<≤", "><", "=≠", "/%")),
    *((a, b) for a, b in (("0", "1"), ("1", "0"), ("2", "3"), ("true", "false"), ("max", "min"))),
    ("false", "true"),
    (" ^^^ ", " ||| "),
]


@dataclass
class Tally:
    refutable: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)


def _mutants(text, start, choose, count):
    """Each changes one token in the body of a definition after `start`."""
    bodies = re.finditer(r"^def .*?(?::=|\n)((?:.*\n)(?:  .*\n)*)", text, re.MULTILINE)
    found = [
        text[: body.start(1) + at.start()] + new + text[body.start(1) + at.end() :]
        for body in bodies
        if body.start() >= start
        for old, new in CHANGES
        for at in re.finditer(rf"\b{old}\b" if old.isalnum() else re.escape(old), body[1])
    ]
    return choose.sample(found, min(count, len(found)))


def _verdicts(folder, text, commands):
    """Lean ends at a statement that takes too long, and is started again on the rest."""
    judge = (DATA / "Exhaustive.lean").read_text()
    verdicts = {}
    while left := [command for name, command in commands.items() if name not in verdicts]:
        folder.write("Judge.lean", "\n".join(["import Lean", text, judge, *left]).encode())
        printed = folder.tool("lean", "Judge.lean").stdout
        if not (found := re.findall(r"verdict (\S+) (\w+)", printed)):
            break
        verdicts.update(found)
    return verdicts


def _side_by_side(text, mutants):
    """One file, with each mutant in a namespace of its own."""
    imports = "".join(sorted(set(re.findall(r"^import .*\n", text, re.MULTILINE))))
    whole = "".join(f"namespace M{n}\n{own}\nend M{n}\n" for n, own in mutants.items())
    whole = re.sub(r"^(?=infix|notation)", "local ", whole, flags=re.MULTILINE)
    return imports + re.sub(r"^import .*\n", "", whole, flags=re.MULTILINE)


def tally(folder, text, count, start=0, seconds=2):
    mutants = dict(enumerate(_mutants(text, start, random.Random(1), count)))
    lines = (
        folder.write("Mutants.lean", _side_by_side(text, mutants).encode()).read_text().split("\n")
    )
    for line in re.findall(r":(\d+):\d+: error", folder.tool("lean", "Mutants.lean").stdout):
        mutants.pop(int(re.findall(r"namespace M(\d+)", "\n".join(lines[: int(line)]))[-1]), None)
    whole = _side_by_side(text, mutants)
    path = folder.write("Mutants.lean", whole.encode())
    targets = sorryless.list_targets(path).targets
    names = [target.name for target in targets if target.status == "open"]
    verdicts = _verdicts(folder, whole, {name: f"#exhaust {name}" for name in names})
    found = Tally([name for name, verdict in verdicts.items() if verdict == "false"])
    if not found.refutable:
        return found
    result = sorryless.refute(path, theorems=found.refutable, theorem_time=seconds)
    shown = {t.name: t.counterexample or "" for t in result.targets if t.status == "disproved"}
    found.missed = [name for name in found.refutable if name not in shown]
    pasted = _verdicts(folder, whole, {n: f"#paste {n} {v}" for n, v in shown.items()})
    found.unconfirmed = [f"{n}: {v}" for n, v in shown.items() if pasted.get(n) != "false"]
    return found


def _with_imports(path, seen):
    """The file, after the text of those that it imports from its own project."""
    text = path.read_text()
    for module in re.findall(r"^import (\S+)", text, re.MULTILINE):
        if (other := path.parent.parent / f"{module.replace('.', '/')}.lean").exists():
            text = text.replace(f"import {module}\n", "")
            if other not in seen:
                seen.append(other)
                yield from _with_imports(other, seen)
    yield text


if __name__ == "__main__":
    for name in sys.argv[2:]:
        *above, own = _with_imports(Path(name), [])
        with tempfile.TemporaryDirectory() as root:
            head = "\n".join(above)
            found = tally(Folder(Path(root).resolve()), head + own, int(sys.argv[1]), len(head))
        print(
            f"{name}: {len(found.refutable)} refutable", found.missed, found.unconfirmed, flush=True
        )
