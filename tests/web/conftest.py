import re
import shlex
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pandas as pd
import pytest

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("shiny")
# Milliseconds. Only a failing test waits this long, so it allows for a busy machine and for compiling.
PATIENCE = 180_000
playwright.expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    log = tmp_path_factory.mktemp("app") / "log.txt"
    command = [sys.executable, "-m", "inoculum", "app", "--no-browser", "--jobs", "1"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            while not (found := re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            yield found[0]
        finally:
            server.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture(scope="module")
def context(program):
    """One for a module's tests, so that they share the browser's cache of the large scripts."""
    with playwright.sync_playwright() as driver:
        arguments = ["--disable-gpu", "--disable-background-networking"]
        browser = driver.chromium.launch(executable_path=program("chromium"), args=arguments)
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(PATIENCE)
        yield context


class Tab:
    """The app as a user drives it. Each action waits until the server has answered."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.screen = page.locator(".screen:not([hidden])")
        self.stage, self.alert = self.screen.locator(".stage"), self.screen.locator(".alert")

    def settle(self):
        self.page.wait_for_selector("body:not(.waiting, .uploading, :has(.screen:not([hidden]) .pending))")

    def go(self, title):
        link = self.page.locator("nav").get_by_role("link", name=title, exact=True)
        link.click()
        playwright.expect(link).to_have_attribute("aria-current", "page")

    def follow(self, title):
        """A link within a page. The next page shows a moment after the click."""
        link = self.screen.get_by_role("link", name=title)
        target = link.get_attribute("href")
        link.click()
        self.page.wait_for_selector(f'nav a[href="{target}"][aria-current="page"]')

    def press(self, text):
        self.screen.get_by_role("button", name=text).click()
        self.settle()

    def unfold(self, title):
        self.screen.locator("details:not([open]) > summary", has_text=title).first.click()

    def field(self, name):
        return self.screen.locator(f'[name="{name}"]:not([type=range])')

    def fill(self, name, text):
        self.field(name).fill(text)
        self.field(name).blur()
        self.settle()

    def choose(self, name, value):
        self.field(name).select_option(value)
        self.settle()

    def tick(self, name, value):
        self.field(name).and_(self.page.locator(f'[value="{value}"]')).locator("..").click()
        self.settle()

    def upload(self, slot, path):
        self.screen.locator(f'input[data-slot^="{slot}"]').first.set_input_files(path)
        self.settle()

    def paste(self, slot, text=None):
        self.screen.locator(f'[data-paste="{slot}"]').first.click()
        if text:
            self.page.get_by_label("Cells", exact=True).fill(text)
        self.page.get_by_role("button", name="Use these cells").click()
        self.settle()

    def run(self):
        self.screen.locator(".footer button.primary").click()
        self.settle()
        self.screen.locator("progress").wait_for(state="detached")

    def result(self):
        self.run()
        assert not self.alert.all_inner_texts()
        self.stage.locator(".outcome").wait_for()
        return self.stage.locator(".verdict").first.inner_text()

    def download(self, file):
        with self.page.expect_download() as coming:
            self.screen.locator(f'[data-download$="/{file}"]').click()
        coming.value.save_as(self.folder / coming.value.suggested_filename)
        return self.folder / file

    def commands(self):
        return [
            shlex.split(line)[1:] for line in self.stage.locator(".command pre").inner_text().splitlines()
        ]


@pytest.fixture
def new_page(context):
    """Pages that fail the test on a console error, or on a request that leaves this computer."""
    faults = []

    def check(url):
        parts = urlsplit(url)
        if parts.scheme not in ("blob", "data", "file") and parts.hostname != "127.0.0.1":
            faults.append(f"request to {url}")

    def open_page(url):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: check(request.url))
        page.on("websocket", lambda socket: check(socket.url))
        page.goto(url)
        return page

    yield open_page
    for page in context.pages:
        page.close()
    assert not faults


@pytest.fixture
def new_tab(new_page, address, tmp_path):
    def open_tab():
        page = new_page(address)
        page.get_by_text("Drop a file here").wait_for()
        return Tab(page, tmp_path)

    return open_tab


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def repeats(command, tmp_path, monkeypatch):
    """repeats(tab, file) checks that the command on screen gives the table that the page downloads."""
    monkeypatch.chdir(tmp_path)

    def check(tab, file):
        downloaded = pd.read_csv(tab.download(file))
        *preparations, last = tab.commands()
        for words in (*preparations, [*last, "--out", "again.csv"]):
            ran = command(*words)
            assert ran.code == 0, ran.err
        pd.testing.assert_frame_equal(pd.read_csv("again.csv"), downloaded)
        return downloaded

    return check
