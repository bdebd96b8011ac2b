"""The schedule as POSIX shell. The script and the emitted workflow are both made of this.

Each step is a function. Its status and its output are files in `$state`, and a bind is read from
there into a variable, so a value is never part of the script's text.
"""

import shlex
from collections.abc import Iterator, Sequence

from sorryless.ci.policy import Policy, UserStep
from sorryless.ci.steps.schedule import Schedule, pieces, sources, stand_ins

NOTICE = "# Made by Sorryless from sorryless.toml. Edit that, as an edit here is reported as drift."

PRELUDE = """\
cr=$(printf '\\r')
nl='
'
has() { [ "$(cat "$state/$1.status")" = "$2" ]; }
ends() { echo "$2" >"$state/$1.status"; echo "step $1: $2" >&2; }
output() {
  value=$(cat "$state/$1.out" && echo .)
  value=${value%.}
  case $value in *"$nl") value=${value%"$nl"}; value=${value%"$cr"} ;; esac
}
run() {
  name=$1 number=$2 seconds=$3
  shift 3
  timeout -k 1 "$seconds" "$@" </dev/null >"$state/$name.$number" || : >"$state/$name.failed"
}
holds() { has "$1" passed || has "$1" skipped; }
"""


def script(policy: Policy, plan: Schedule) -> str:
    lines = ["#!/bin/sh", NOTICE, "# Run it in the project's root.", "set -u"]
    lines += ["state=$(mktemp -d) || exit 3", """trap 'rm -rf "$state"' EXIT""", PRELUDE]
    lines += [function(policy, plan, step) for step in policy.steps]
    lines += [
        "if command -v sorryless >/dev/null; then sorryless ci warm >&2 || exit",
        "else echo 'sorryless is not on PATH, so the project is not built first' >&2; fi",
        "",
    ]
    names = {step.id: function_name(policy.steps, step) for step in policy.steps}
    for wave in plan.waves:
        calls = [f"({names[name]})" for name in wave]
        lines += calls if len(calls) == 1 else [*(f"{call} &" for call in calls), "wait"]
    blocking = [f"holds {step.id}" for step in policy.steps if step.blocking]
    return "\n".join([*lines, "", " && ".join(blocking) or ":", ""])


def function_name(steps: Sequence[UserStep], step: UserStep) -> str:
    """An id may have a hyphen, which a name in the shell may not."""
    return f"step_{steps.index(step) + 1}_{step.id.replace('-', '_')}"


def function(policy: Policy, plan: Schedule, step: UserStep) -> str:
    body = [f': >"$state/{step.id}.out"', *_guards(policy, step), *_commands(policy, plan, step)]
    body.append(
        f'[ -e "$state/{step.id}.failed" ] && ends {step.id} failed || ends {step.id} passed'
    )
    lines = [f"{function_name(policy.steps, step)}() {{", *(f"  {line}" for line in body), "}"]
    return "\n".join(lines) + "\n"


def _guards(policy: Policy, step: UserStep) -> Iterator[str]:
    bound = [other for other in policy.steps if other.id in sources(step)]
    skip = f"{{ ends {step.id} skipped; return; }}"
    for source in bound:
        yield f"holds {source.id} || {{ ends {step.id} 'not run'; return; }}"
    for source in bound:
        arms = (f"has {arm} passed" for arm in stand_ins(step, source, policy.steps))
        yield f"{' || '.join(arms)} || {skip}"
        yield f"output {source.id}; {_variable(step, source.id)}=$value"
    if when := step.when:
        test = "=" if when.equals is not None else "!="
        yield f"[ {_word(step, when.value)} {test} {_word(step, when.other)} ] || {skip}"


def _commands(policy: Policy, plan: Schedule, step: UserStep) -> Iterator[str]:
    is_parallel = step.id in plan.parallel_loops
    for number, item in enumerate(step.items):
        words = " ".join(_word(step, word, item) for word in step.run)
        command = f"run {step.id} {number} {policy.seconds_for(step):g} {words}"
        yield f"{command} &" if is_parallel else command
    if is_parallel:
        yield "wait"
    parts = " ".join(f'"$state/{step.id}.{number}"' for number in range(len(step.items)))
    yield f'cat {parts} | tee "$state/{step.id}.out"'
    if step.ceiling is not None:
        yield f'output {step.id}; [ "$value" -le {step.ceiling} ] || : >"$state/{step.id}.failed"'


def _variable(step: UserStep, source: str) -> str:
    return f"bound_{sources(step).index(source) + 1}"


def _word(step: UserStep, template: str, item: str | None = None) -> str:
    parts = (
        _quoted(piece) if isinstance(piece, str) else f'"${{{_variable(step, piece.source)}}}"'
        for piece in pieces(template, item)
    )
    return "".join(parts) or "''"


def _quoted(text: str) -> str:
    """One printable line, in which GitHub finds no `${{` to expand before the shell starts."""
    quoted = "'" + text.replace("'", "'\\''") + "'" if shlex.quote(text) != text else text
    characters = (c if c.isprintable() else _escaped(c) for c in quoted)
    return "".join(characters).replace("${{", "$''{{")


def _escaped(character: str) -> str:
    if character == "\n":
        return "'\"$nl\"'"
    octal = "".join(f"\\{byte:03o}" for byte in character.encode())
    return f"'\"$(printf '{octal}')\"'"
