"""The workflows of release 0.1, so that one that it wrote is told from one that was edited."""

import math

from sorryless.ci.steps.workflow import Workflows, yaml_text

_SETUP = """\
      - uses: actions/cache{restore}@v5
        with:
          path: {cached}
          key: {key}${{{{ github.sha }}}}"
          restore-keys: {key}"
      - run: pipx install "${{SOURCE:?set ci.install, or the variable SORRYLESS_SOURCE}}"
        env:
          SOURCE: {source}
"""


class EarlierWorkflows(Workflows):
    """They are only compared with, and never written."""

    concurrency = ""
    base = "github.event.pull_request.base.sha"

    def minutes(self, seconds: float) -> int:
        return math.ceil(seconds / 60)

    def setup(self, *, is_first: bool) -> str:
        install = self.policy.options.install
        return _SETUP.format(
            restore="" if is_first else "/restore",
            cached=yaml_text(f"{self.folder / '.lake'}\n~/.cache/sorryless"),
            key=self.key(),
            source=yaml_text(install) if install else "${{ vars.SORRYLESS_SOURCE }}",
        )

    def saving(self) -> str:
        return ""
