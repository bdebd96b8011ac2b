"""The GitHub workflows: the shim that runs the gate, and one with a job for each step."""

import json
import math
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import PurePosixPath

from sorryless.ci.policy import Policy, UserStep
from sorryless.ci.steps import shell
from sorryless.ci.steps.schedule import Schedule, filled, has_bind

LOOSENING_LABEL = "sorryless-loosen"

_LONGEST_HOSTED_JOB_MINUTES = 360

_HEAD = """\
{notice}
name: {name}
on:
  push:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
{concurrency}\
permissions:
  contents: read
defaults:
  run:
    working-directory: {folder}
jobs:
"""

_JOB = """\
  {id}:
    runs-on: ubuntu-latest
    timeout-minutes: {minutes}
{needs}\
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
          use-github-cache: "false"
          use-mathlib-cache: "false"
          lake-package-directory: {folder}
"""

_GATE = f"""\
      - run: sorryless ci --format github ${{{{SINCE:+--since "$SINCE"}}}}
        env:
          SINCE: >-
            ${{{{{{{{ !contains(github.event.pull_request.labels.*.name, '{LOOSENING_LABEL}')
            && {{base}} || '' }}}}}}}}
"""

_CONCURRENCY = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
"""

# What is fetched changes only with the pins, so it is stored once for each of them.
_SETUP = """\
      - uses: actions/cache/restore@v5
        id: packages
        with:
          path: {packages}
          key: {key}packages"
      - uses: actions/cache/restore@v5
        with:
          path: {built}
          key: {key}build-${{{{ github.sha }}}}"
          restore-keys: {key}build-"
      - run: pipx install "$SOURCE"
        env:
          SOURCE: {source}
"""

# A red run has built as much as a green one.
_SAVE = """\
      - uses: actions/cache/save@v5
        if: ${{{{ !cancelled() && steps.packages.outputs.cache-hit != 'true' }}}}
        with:
          path: {packages}
          key: {key}packages"
      - uses: actions/cache/save@v5
        if: ${{{{ !cancelled() }}}}
        with:
          path: {built}
          key: {key}build-${{{{ github.sha }}}}"
"""


class Workflows:
    """`folder` is the project's place in its repository."""

    concurrency = _CONCURRENCY
    base = "github.event_name == 'pull_request' && 'HEAD^1'"
    """A pull request is checked out as its merge into the base's newest commit."""

    def __init__(self, policy: Policy, plan: Schedule, folder: PurePosixPath) -> None:
        self.policy = policy
        self.folder = folder
        self._plan = plan

    def shim(self, name: str) -> str:
        """It does not depend on the steps, so it seldom changes."""
        gate = self._job("gate", self.policy.options.timeout) + _GATE.format(base=self.base)
        return self._head(name) + gate + self.saving()

    def jobs(self, name: str) -> str:
        """Outputs and written files go from job to job as artifacts."""
        policy, plan = self.policy, self._plan
        text = self._head(name) + self._job("warm", policy.options.timeout)
        text += "      - run: sorryless ci warm\n" + self.saving()
        for step in policy.steps:
            before = [f"step-{edge.before}" for edge in plan.edges if edge.after == step.id]
            seconds = policy.options.timeout + policy.seconds_for(step) * len(step.items)
            text += self._job(f"step-{step.id}", seconds, ["warm", *before])
            text += "".join(_step_actions(policy, plan, step))
        return text

    def minutes(self, seconds: float) -> int:
        """The build and each step have time-outs of their own, which say what was slow."""
        return max(_LONGEST_HOSTED_JOB_MINUTES, math.ceil(2 * seconds / 60))

    def setup(self, *, is_first: bool) -> str:
        """A repository's variables are withheld from forks, so the source is written out."""
        source = self.policy.options.install or f"sorryless=={version('sorryless')}"
        return _SETUP.format(source=yaml_text(source), **self._caches())

    def saving(self) -> str:
        return _SAVE.format(**self._caches())

    def key(self) -> str:
        """The start of a cache key, with its opening quote."""
        pins = ", ".join(_expression(str(self.folder / pin)) for pin in self.policy.options.pins)
        hashed = f"${{{{ hashFiles({pins}) }}}}-" if pins else ""
        key = f"sorryless-${{{{ runner.os }}}}-${{{{ runner.arch }}}}-{hashed}"
        return json.dumps(key, ensure_ascii=False).removesuffix('"')

    def _caches(self) -> dict[str, str]:
        lake = self.folder / ".lake"
        return {
            "key": self.key(),
            "packages": yaml_text(f"{lake / 'packages'}\n{lake / 'sorryless-warm'}"),
            "built": yaml_text(f"{lake / 'build'}\n~/.cache/sorryless"),
        }

    def _head(self, name: str) -> str:
        texts = {"name": yaml_text(name), "folder": yaml_text(str(self.folder))}
        return _HEAD.format(notice=shell.NOTICE, concurrency=self.concurrency, **texts)

    def _job(self, name: str, seconds: float, needs: Sequence[str] = ()) -> str:
        # A job starts though one before it has failed, and decides as the runner would.
        gate = "    if: ${{ !cancelled() && needs.warm.result == 'success' }}\n"
        start = _JOB.format(
            id=name,
            minutes=self.minutes(seconds),
            needs=f"    needs: {json.dumps(needs)}\n{gate}" if needs else "",
            folder=yaml_text(str(self.folder)),
        )
        return start + self.setup(is_first=not needs)


def _step_actions(policy: Policy, plan: Schedule, step: UserStep) -> Iterator[str]:
    lines = ['state="$RUNNER_TEMP/sorryless"', 'mkdir -p "$state"']
    for other in plan.ancestors(step.id):
        yield "      - uses: actions/download-artifact@v5\n        with:\n"
        yield f"          name: step-{other}\n          path: ${{{{ runner.temp }}}}/sorryless\n"
        lines.append(f'tar -xf "$state/{other}.tar"')
    lines += ["sorryless ci warm", shell.PRELUDE, shell.function(policy, plan, step), "set +e"]
    lines += [f"({shell.function_name(policy.steps, step)})", "set -e", _packing(step)]
    lines.append(f"holds {step.id}" if step.blocking else ":")
    yield "      - run: |\n" + textwrap.indent("\n".join(lines) + "\n", " " * 10)
    yield "      - uses: actions/upload-artifact@v5\n        if: ${{ !cancelled() }}\n"
    yield f"        with:\n          name: step-{step.id}\n"
    yield f"          path: ${{{{ runner.temp }}}}/sorryless/{step.id}.*\n"


def _packing(step: UserStep) -> str:
    """Where what it writes is not plain in advance, the whole tree is handed on."""
    pairs = [(path, item) for path in step.writes or () for item in step.items]
    is_bound = any(has_bind(*pair) for pair in pairs)
    paths = [filled(path, item, str) for path, item in pairs]
    if step.writes is None or is_bound or any(shlex.quote(path) != path for path in paths):
        paths = ["."]
    flags = "--exclude=.git --exclude=.lake --ignore-failed-read --files-from=/dev/null"
    return " ".join([f'tar -cf "$state/{step.id}.tar" {flags} --', *paths])


def yaml_text(text: str) -> str:
    """A string in which GitHub finds no expression."""
    return json.dumps(text.replace("${{", "${{ '${{' }}"), ensure_ascii=False)


def _expression(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
