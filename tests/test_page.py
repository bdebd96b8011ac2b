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


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, troubles = browser.new_page(), []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message))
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
