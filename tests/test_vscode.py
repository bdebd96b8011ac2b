"""The built extension in code-server, driven through Chromium. Run it with `pytest -m vscode`.

With `PICTURE` naming a file, it saves the picture that the README shows.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from programs import from_conda_forge
from support import wait_until

from sorryless.system.process import Child

pytestmark = pytest.mark.vscode

PROJECT = Path(__file__).parent.parent
START = """\
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

theorem total_pos (xs : List Nat) (h : xs ≠ []) : 0 < total xs := by
  sorry

"""
TYPED = """\
theorem total_append (xs ys : List Nat) :
    total (xs ++ ys) = total xs + total ys := by
  sorry
"""
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Default Light Modern",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.autoIndent": "none",
    "editor.unicodeHighlight.ambiguousCharacters": False,
    "chat.disableAIFeatures": True,
    "extensions.ignoreRecommendations": True,
    "extensions.autoCheckUpdates": False,
    "telemetry.telemetryLevel": "off",
}

expect.set_options(timeout=120_000)


@contextmanager
def editor_on(folder, program):
    home = folder.root / "code"
    folder.write("code/User/settings.json", json.dumps(QUIET))
    folder.write("code/Machine/settings.json", json.dumps({"sorryless.path": str(program)}))
    server = [(from_conda_forge("code-server", "code-server") / "code-server").resolve()]
    env = {"PATH": f"{server[0].parent}:{os.environ['PATH']}", "EXTENSIONS_GALLERY": "{}"}
    server += ["--user-data-dir", home, "--extensions-dir", home / "more", "--config", home / "c"]
    subprocess.run(["make", "vsix"], cwd=PROJECT, check=True)
    vsix = PROJECT / "editors" / "vscode" / "sorryless.vsix"
    subprocess.run([*server, "--install-extension", vsix], env=os.environ | env, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--auth", "none", "--disable-telemetry", "--disable-update-check"]
    flags += ["--disable-workspace-trust", "--bind-addr", f"127.0.0.1:{port}"]
    child = Child([*server, *flags], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: _is_listening(port))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 900, "height": 640}, device_scale_factor=1.5)
            page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
            page.goto(f"http://127.0.0.1:{port}/?folder={folder.root / 'project'}")
            page.get_by_role("treeitem", name="Total.lean").dblclick(timeout=120_000)
            yield page
    finally:
        child.stop()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_typed_theorem_is_marked_and_the_key_fills_it(folder):
    folder.write("project/Total.lean", START)
    with editor_on(folder, Path(sys.executable).parent / "sorryless") as page:
        lines = page.locator(".editor-instance .view-lines")
        lines.click()
        for key in ("Control+b", "Control+End"):
            page.keyboard.press(key)
        page.keyboard.type(TYPED)
        expect(page.locator(".squiggly-info")).to_be_visible()
        expect(page.locator(".statusbar")).to_contain_text(re.compile(r"Sorryless\s+1\s+1"))
        page.keyboard.press("ArrowLeft")
        if picture := os.environ.get("PICTURE"):
            page.keyboard.press("Control+Shift+m")
            expect(page.locator(".markers-panel")).to_contain_text("false for")
            lines.get_by_text("sorry").last.click()
            page.keyboard.press("Control+.")
            expect(page.locator(".action-widget").first).to_contain_text("Fill this sorry")
            page.screenshot(path=picture)
            page.keyboard.press("Escape")
        page.keyboard.press("Control+Alt+Enter")
        expect(lines).to_contain_text("induction")
        page.keyboard.press("Control+s")
        wait_until(lambda: "induction" in folder.read("project/Total.lean"))
    said = folder.tool("lean", "project/Total.lean")
    assert said.returncode == 0 and said.stdout.count("\n") == 1


def test_a_program_that_is_not_there_is_named(folder):
    folder.write("project/Total.lean", START)
    with editor_on(folder, "no-such-sorryless") as page:
        expect(page.locator(".notifications-toasts")).to_contain_text(
            '"no-such-sorryless" was not found'
        )
