"""`ci init`: the first policy, baseline and workflow of a project."""

import codecs
import json
import os
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from sorryless.ci.findings import GateResult
from sorryless.ci.gate.baseline import LOCK_FILE
from sorryless.ci.gate.gate import Gate
from sorryless.ci.policy import DEFAULT_PINS, DEFAULT_WORKFLOW, GateOptions, policy_from
from sorryless.ci.steps.derived import DerivedFiles
from sorryless.errors import InputError
from sorryless.lean.lake import Project
from sorryless.lean.prebuilt import FETCH
from sorryless.project.workspace import Workspace
from sorryless.settings import SETTINGS_FILE, parsed, read_text
from sorryless.source.writer import save
from sorryless.system import git


def start_gate(workspace: Workspace) -> GateResult:
    """Writes all three files, or none if the project cannot be audited."""
    root = workspace.root
    if (root / LOCK_FILE).exists():
        raise InputError(f"{root / LOCK_FILE} exists; `sorryless ci accept` brings it up to date")
    settings = _settings_with_policy(workspace.project)
    policy = policy_from(settings.decode("utf-8-sig"), str(root / SETTINGS_FILE))
    derived, has_workflow = DerivedFiles(root, policy), policy.options.workflow != ""
    if has_workflow:
        derived.require_ours("shim")
    result = Gate(workspace, policy=policy).accept(loosen=True)
    if not result.written:
        return result
    save(root / SETTINGS_FILE, settings)
    workflows = [derived.emit("shim").file] if has_workflow else []
    return replace(result, written=(SETTINGS_FILE, LOCK_FILE, *workflows))


def _settings_with_policy(project: Project) -> bytes:
    """What the file has stays, byte for byte. Dotted keys can stand above any of it."""
    path = project.root / SETTINGS_FILE
    old = path.read_bytes() if path.exists() else b""
    if "ci" in parsed(read_text(path), str(path)):
        return old
    keys: dict[str, object] = {"build": [], "pins": DEFAULT_PINS, "fetch": _fetching(project)}
    keys |= {"timeout": int(GateOptions().timeout), "workflow": _workflow(project.root)}
    keys |= {"install": source} if (source := _installed_from()) else {}
    lines = ["# The pipeline of `sorryless ci`. An empty ci.build means Lake's default targets."]
    lines += [f"ci.{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    line_end = "\r\n" if b"\r\n" in old else "\n"
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return bom + line_end.join([*lines, "", ""]).encode() + old.removeprefix(bom)


def _fetching(project: Project) -> list[list[str]]:
    """Mathlib takes hours to build, and has a cache of its own."""
    return [["lake", *FETCH]] if project.mathlib_cache else []


def _workflow(root: Path) -> str:
    """GitHub reads workflows at the top of the repository alone."""
    top = git.repository_of(root) or root
    path = top / DEFAULT_WORKFLOW
    return os.path.relpath(path if top == root else path.with_stem(f"sorryless-{root.name}"), root)


def _installed_from() -> str | None:
    """The very commit that is running, if a CI service could install it too."""
    try:
        origin = json.loads(distribution("sorryless").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    is_public = url.startswith("https://") and "@" not in url
    return f"git+{url}@{commit}" if commit and is_public else None
