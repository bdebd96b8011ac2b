"""Generated changes to a project, for which Lean itself says what the gate must do.

Run it as `python tests/gate_cases.py CASES` for more than the tests try.
"""

import random
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from support import Folder

import sorryless

# PROOF proves `0 < 1`, DATA is a number, NAME is the case's own, and VAR is a bound variable.
KINDS = [
    "theorem NAME (VAR : Nat) : 0 < 1 ∧ VAR = VAR := ⟨PROOF, rfl⟩",
    "private theorem NAME : 0 < 1 := PROOF",
    "theorem NAME (VAR : Nat) : DATA + VAR = VAR + DATA := Nat.add_comm ..",
    "theorem NAME : 0 < 1 := aux where aux : 0 < 1 := PROOF",
    "theorem NAME : True := trivial where unused : 0 < 1 := PROOF",
    "theorem NAME : 0 < 1 := by\n  let rec go (VAR : Nat) : 0 < 1 ∨ VAR < 0 := .inl PROOF\n"
    "  exact (go 0).resolve_right (by decide)",
    "theorem NAME : ∀ VAR : Nat, 0 < VAR + 1\n  | 0 => PROOF\n  | _ + 1 => Nat.succ_pos _",
    "def NAME (VAR : Nat) := VAR + DATA",
    "abbrev NAME := DATA",
    "opaque NAME : Nat := DATA",
    "@[irreducible] def NAME := DATA",
    "noncomputable def NAME := DATA",
    "unsafe def NAME (VAR : Nat) : Nat := if VAR = 9 then DATA else NAME (VAR + 1)",
    "partial def NAME (VAR : Nat) : Nat := if VAR = 9 then DATA else NAME (VAR + 1)",
    "def NAME := go 0 where go (VAR : Nat) := VAR + DATA",
    "partial def NAME := go 0 where go (VAR : Nat) : Nat := if VAR = 9 then DATA else go (VAR + 1)",
    "def NAME (VAR : Nat) (k : Nat := DATA) := VAR + k",
    "def NAME : Nat → Nat\n  | 0 => DATA\n  | VAR + 1 => NAME VAR",
    "def NAME (VAR : Nat) : Nat := if VAR = 0 then 0 else NAME (VAR - 1)\n"
    "decreasing_by exact Nat.sub_lt (by omega) PROOF",
    "def NAME (VAR : Nat) : Option Nat := if VAR = 9 then some DATA else NAME (VAR + 1)\n"
    "partial_fixpoint",
    "def NAME : Nat := Id.run do\n  let mut VAR := 0\n  while VAR < 3 do VAR := VAR + 1 + DATA\n"
    "  return VAR",
    "mutual\ndef NAME : Nat → Nat\n  | 0 => 0\n  | n + 1 => NAME_b n\n"
    "def NAME_b : Nat → Nat\n  | 0 => DATA\n  | n + 1 => NAME n\nend",
    "mutual\npartial def NAME (n : Nat) : Nat := NAME_b n\n"
    "partial def NAME_b (VAR : Nat) : Nat := NAME (VAR + DATA)\nend",
    "structure NAME where\n  size : Nat := DATA",
    "structure NAME where\n  size : Nat\n  fits : 0 < 1 := PROOF",
    "structure NAME where\n  index : Fin DATA",
    "structure NAME_a where\n  size : Nat\nstructure NAME extends NAME_a where\n  size := DATA",
    "class NAME (α : Type) where\n  size : Nat := DATA",
    "inductive NAME where\n  | one (i : Fin DATA)\n  | two",
    "inductive NAME : Nat → Prop where\n  | one : NAME DATA",
    "mutual\ninductive NAME where\n  | one (b : NAME_b)\n"
    "inductive NAME_b where\n  | two (i : Fin DATA)\nend",
    "structure NAME where\n  size : Nat\ninstance : Inhabited NAME := ⟨⟨DATA⟩⟩",
    "inductive NAME : Prop | mk (h : 0 < 1)\ninstance : Nonempty NAME := ⟨⟨PROOF⟩⟩",
    "def NAME_code := DATA\n@[implemented_by NAME_code] opaque NAME : Nat",
    "example (NAME : Nat) : 0 < 1 ∧ NAME = NAME := ⟨PROOF, rfl⟩",
    "example := DATA",
    "example : 0 < 1 := aux where aux : 0 < 1 := PROOF",
    "example : Inhabited Nat where\n  default := DATA",
    "shown PROOF",
    "stated NAME PROOF",
]
PLACES = [
    "{}",
    "namespace N\n{}\nend N",
    "section\nvariable (α : Type) (unused : Nat)\n{}\nend",
    "open Nat in\n{}",
    "set_option maxRecDepth 600 in\n{}",
    "noncomputable section\n{}\nend",
]
MODULE_PLACES = ["public section\n{}\nend", "@[expose] public section\n{}\nend"]
FILLS = {
    "nothing": ["(Nat.succ_pos _)", "(by decide)", "(by omega)", "(Nat.zero_lt_succ _)"],
    "hole": ["sorry", "(by admit)", "(by later)", "(by stop decide)"],
    "axiom": ["cheat", "(by native_decide)", "(by exact cheat)"],
}
BASE = """\
module
public axiom cheat {n : Nat} : 0 < n + 1
macro "later" : tactic => `(tactic| sorry)
macro "shown " t:term : command => `(example : 0 < 1 := $t)
macro "stated " n:ident t:term : command => `(theorem $n : 0 < 1 := $t)
"""
_PER_FILE = 50


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    place: str
    proof: str = "(Nat.succ_pos _)"
    variable: str = "v"

    def __str__(self):
        text = self.kind.replace("DATA", "(Fin.val (⟨0, PROOF⟩ : Fin 1))")
        # Lean reuses an earlier definition's proof of the same fact, so each case has its own.
        bound = int(self.name[1:]) + 2
        text = re.sub(r"(?<=0 < )1\b|(?<=Fin )1\b|(?<=VAR - )1\b", str(bound), text)
        parts = {"NAME": self.name, "PROOF": self.proof, "VAR": self.variable}
        return self.place.format(re.sub("|".join(parts), lambda found: parts[found[0]], text))


def _files(choose, count):
    """By name, whether each is a `module`, and its cases. Every kind has its turn in both."""
    files = {}
    for number in range(count):
        is_module = number // len(KINDS) % 2 == 1
        kind = KINDS[number % len(KINDS)]
        places = PLACES + (MODULE_PLACES if is_module else [])
        name = f"{'M' if is_module else 'F'}{number // (2 * _PER_FILE)}"
        files.setdefault(name, []).append(Case(f"d{number}", kind, choose.choice(places)))
    return files


def _write(folder, files, line_end="\n"):
    """Returns each case by the file and the line, for every line of it."""
    places = {}
    for name, cases in files.items():
        lines = ["module", "public import P.Base"] if name.startswith("M") else ["import P.Base"]
        for case in cases:
            for line in str(case).split("\n"):
                lines.append(line)
                places[f"P/{name}.lean", len(lines)] = case
        folder.write(f"P/{name}.lean", line_end.join([*lines, ""]).encode())
    return places


def _started(folder, files):
    folder.lake_project(Base=BASE)
    _write(folder, files)
    started = sorryless.gate_init(folder.root)
    assert started.ok, started.findings


def misjudged_holes_and_axioms(folder, seed, count):
    """Half of the cases are new declarations, and half are changes to ones in the baseline."""
    choose = random.Random(seed)
    files = _files(choose, count)
    _started(folder, {name: choose.sample(own, len(own) // 2) for name, own in files.items()})
    fills = [text for texts in FILLS.values() for text in texts]
    changed = {
        name: [replace(case, proof=choose.choice(fills)) for case in own]
        for name, own in files.items()
    }
    places = _write(folder, changed)
    built = folder.tool("lake", "build")
    # Lean refuses a few fills in a few places, as `native_decide` in a termination proof.
    if errors := re.findall(r"error: (\S+):(\d+):\d+: ", built.stdout):
        refused = {places[file, int(line)] for file, line in errors}
        changed = {
            name: [replace(case, proof="sorry") if case in refused else case for case in own]
            for name, own in changed.items()
        }
        places, built = _write(folder, changed), folder.tool("lake", "build")
    assert built.returncode == 0, built.stdout
    warnings = re.findall(r"warning: (\S+):(\d+):\d+: declaration uses", built.stdout)
    expected = {places[file, int(line)] for file, line in warnings}
    expected |= {case for case in places.values() if case.proof in FILLS["axiom"]}
    findings = [finding for finding in sorryless.gate(folder.root).findings if finding.blocking]
    debts = [f for f in findings if f.check in ("hole", "regression", "axiom")]
    red, blamed = ({places.get((f.file, f.line), f) for f in own} for own in (debts, findings))
    return sorted(map(str, (expected - red) | (blamed - expected)))


def misjudged_harmless_changes(folder, seed, count):
    """Every case gets another proof, bound variable and position, a comment, and CRLF."""
    choose = random.Random(seed)
    files = _files(choose, count)
    _started(folder, files)
    changed = {
        name: [
            replace(
                case,
                proof=choose.choice(FILLS["nothing"]),
                variable=choose.choice(["w", "v'", "α₁"]),
                place=f"-- sorry\n\n{case.place}",
            )
            for case in choose.sample(own, len(own))
        ]
        for name, own in files.items()
    }
    places = _write(folder, changed, "\r\n")
    findings = sorryless.gate(folder.root).findings
    return [f"{f.message}\n{places.get((f.file, f.line))}" for f in findings if f.blocking]


if __name__ == "__main__":
    for trial in (misjudged_holes_and_axioms, misjudged_harmless_changes):
        with tempfile.TemporaryDirectory() as root:
            wrong = trial(Folder(Path(root).resolve()), 2, int(sys.argv[1]))
        print(*wrong, f"{trial.__name__}: {len(wrong)} of {sys.argv[1]}", sep="\n\n")
