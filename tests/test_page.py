"""The page, in a real Chromium."""

import http.client
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support import EVEN

import sorryless

MARKUP = '</script><img src=x onerror=\\"document.title=1\\">'
TEXT = EVEN + f'theorem wrong (s : String) : s = "{MARKUP}" := by\n  sorry\n'

expect.set_options(timeout=60_000)


def _is_trouble(message):
    return message.type == "error" and "net::ERR_CONNECTION" not in message.text


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, troubles = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: _is_trouble(message) and troubles.append(message))
        yield page
        browser.close()
    assert not troubles


def test_a_node_is_picked_and_a_run_shows_live_and_the_saved_page_stands_alone(folder, page):
    folder.write("T.lean", TEXT)
    sorryless.prove(folder.root, theorems="wrong")
    details = page.locator("#details")
    with sorryless.watch(folder.root) as url:
        page.goto(url)
        page.get_by_role("button", name="wrong, disproved").click()
        expect(details).to_contain_text("Counterexample")
        expect(details).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        sorryless.prove(folder.root)
        expect(page.locator("#files").get_by_role("button", name="goal, proved")).to_be_visible()
        expect(page.locator("#jobs")).to_contain_text("goal")
        page.keyboard.press("Home")
        expect(details).to_contain_text("double n = 2 * n")
        expect(details).to_contain_text("Attempts")
        page.goto("about:blank")

    assert folder.cli("report", "--html", "--out", "page.html").returncode == 0
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (folder.root / "page.html").as_uri())
    expect(page.get_by_role("img", name="2 of 2 settled")).to_be_visible()
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2 and asked == [address]
    expect(page.locator("#run")).to_contain_text("saved on 20")
    assert folder.cli("report", "--html", "--out", "T.lean").returncode == 2
    assert "theorem wrong" in folder.read("T.lean")


def test_the_page_has_the_file_as_it_stands_and_keeps_the_users_place(folder, page):
    tally = "def tally : Nat → Nat → Nat\n  | 0, a => a\n  | n + 1, a => tally n (a + 3)\n\n"
    text = tally + "theorem tally_eq (n : Nat) : tally n 0 = 3 * n := sorry\n"
    text += "theorem hard : True ∧ ∀ n : Nat, ∃ p, n < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p := by sorry\n"
    path, details = folder.write("T.lean", text), page.locator("#details")
    sorryless.prove(path, theorems="hard", theorem_time=3)
    sorryless.prove(path, theorems="tally_eq", theorem_time=120)
    page.set_viewport_size({"width": 390, "height": 700})
    with sorryless.watch(folder.root) as url:
        page.goto(url)
        page.locator("#files").get_by_role("button", name="hard, open").click()
        expect(details.locator("h2")).to_be_in_viewport()
        line = folder.line_of("T.lean", "theorem hard")
        expect(details).to_contain_text(f"sorryless prove ./T.lean:{line} --theorem-time 12")
        assert line > 6

        page.locator("#files").get_by_role("button", name="tally_eq, proved").click()
        page.reload()
        details.get_by_role("button", name="Copy").first.click()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert "private theorem" in copied and copied in folder.read("T.lean")
        assert folder.tool("lean", folder.write("other/C.lean", tally + copied)).stdout == ""
        shown = page.locator("#files .node.proved").count()
        expect(page.locator("#states")).to_contain_text(f"{shown} proved")
        expect(page.locator("#jobs")).to_contain_text("a proof")

        page.locator("#find").focus()
        details.locator("pre").first.evaluate("code => getSelection().selectAllChildren(code)")
        selected = page.evaluate("getSelection().toString()")
        sorryless.prove(folder.write("T.lean", EVEN + folder.read("T.lean")), theorems="goal")
        expect(details).to_contain_text(f"T.lean:{folder.line_of('T.lean', 'theorem tally_eq ')} ")
        assert page.evaluate("getSelection().toString()") == selected != ""
    expect(page.get_by_role("alert")).to_contain_text("has stopped")


@pytest.mark.fast
def test_the_server_answers_to_loopback_names_alone(folder):
    with sorryless.watch(folder.root) as url:

        def status(path, host):
            connection = http.client.HTTPConnection(urlsplit(url).netloc)
            connection.request("GET", path, headers={"Host": host})
            return connection.getresponse().status

        assert urlsplit(url).hostname == "127.0.0.1"
        assert status("/state.json", "localhost") == 200
        assert status("/state.json", "other.example") == 403
        assert status("/T.lean", "localhost") == 404
