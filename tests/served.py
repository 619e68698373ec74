"""A table that `twod play --browser` serves, and a real Chromium to open it in."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.error
import urllib.request

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import TWOD
from playwright.sync_api import sync_playwright

QUIET_BROWSER = [f"--disable-{part}" for part in ("background-networking", "component-update", "sync", "quic")]
_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """A running `twod play --browser`, whose address is read from what it prints."""

    def __init__(self, process):
        self.process = process
        line = next((line for line in process.stdout if "http://" in line), None)
        assert line, process.stderr.read()
        self.address = re.search(r"http://\S+", line)[0]
        self.origin, self.query = self.address.split("/?")

    def request(self, route, body=None, query=None, **headers):
        """Send a request, with the token unless `query` replaces it. Gives the answer's status, headers and text."""
        url = f"{self.origin}/{route}?{self.query if query is None else query}"
        try:
            answer = _WITHOUT_PROXY.open(urllib.request.Request(url, body, headers), timeout=60)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.headers, answer.read().decode()

    def state(self):
        _, _, text = self.request("state")
        return json.loads(text)

    def interrupt(self):
        """Press Ctrl-C, and return what the command printed."""
        self.process.send_signal(signal.SIGINT)
        out, err = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, err
        return out


@contextlib.contextmanager
def serving(*arguments):
    command = [*TWOD, "play", "--browser", "--no-open", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@contextlib.contextmanager
def chromium():
    """Launch the system's Chromium. Without one the test is skipped, or fails if TWOD_NEEDS_BROWSER is set."""
    installed = [name for name in ("chromium", "chromium-browser", "google-chrome") if shutil.which(name)]
    if not installed:
        if os.environ.get("TWOD_NEEDS_BROWSER"):
            pytest.fail("there is no chromium on PATH")
        pytest.skip("there is no chromium on PATH")
    program = shutil.which(installed[0])
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET_BROWSER, "--no-first-run"])


def waits_for(page):
    """Wait until the page needs a person or has the review, and return what it then waits for."""
    page.wait_for_selector("body[data-waits-for]:not([data-waits-for=step])", state="attached")
    return page.get_attribute("body", "data-waits-for")


@contextlib.contextmanager
def answered(page):
    """At the end of the block, wait until the page shows a newer state than it did at the start."""
    version = page.get_attribute("body", "data-version")
    yield
    page.wait_for_selector(f"body:not([data-version='{version}'])", state="attached")


def click(page, target):
    """Click a locator or the button of that name, and wait for the server's answer."""
    if isinstance(target, str):
        target = page.get_by_role("button", name=target)
    with answered(page):
        target.click()


def serious_findings(page):
    """The serious faults of accessibility that axe finds on the page, each with the first element that has it."""
    violations = Axe().run(page).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in serious]
