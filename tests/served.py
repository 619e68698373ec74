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

QUIET_BROWSER = [f"--disable-{each}" for each in ("background-networking", "component-update", "sync", "quic")]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(self, process):
        self.process = process
        line = next((line for line in process.stdout if "http://" in line), None)
        assert line, process.stderr.read()
        self.address = re.search(r"http://\S+", line)[0]
        self.origin, self.query = self.address.split("/?")

    def request(self, route, body=None, query=None, **headers):
        """The status, the headers and the text of the answer."""
        url = f"{self.origin}/{route}?{self.query if query is None else query}"
        try:
            answer = _DIRECT.open(urllib.request.Request(url, body, headers), timeout=60)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.headers, answer.read().decode()

    def state(self):
        return json.loads(self.request("state")[2])

    def interrupt(self):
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
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if found is None:
        (pytest.fail if os.environ.get("TWOD_NEEDS_BROWSER") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=[*QUIET_BROWSER, "--no-first-run"])


def waits_for(page):
    """Once the page needs a person, or has the review."""
    page.wait_for_selector("body[data-waits-for]:not([data-waits-for=step])", state="attached")
    return page.get_attribute("body", "data-waits-for")


@contextlib.contextmanager
def answered(page):
    version = page.get_attribute("body", "data-version")
    yield
    page.wait_for_selector(f"body:not([data-version='{version}'])", state="attached")


def click(page, target):
    with answered(page):
        (page.get_by_role("button", name=target) if isinstance(target, str) else target).click()


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
