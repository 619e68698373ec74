"""The manual as a site."""

from pathlib import Path

from helpers import ROOT, python
from playwright.sync_api import expect
from served import chromium


def test_the_site_opens_as_a_file_and_searches_without_the_web():
    with chromium() as browser:
        python(
            "-m",
            "mkdocs",
            "build",
            "--strict",
            "--config-file",
            ROOT / "mkdocs.yml",
            "--site-dir",
            Path("site").resolve(),
        )
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("site/api-training.html").resolve().as_uri())
        expect(page.locator("article")).to_contain_text("decoupled weight decay")
        page.get_by_role("textbox", name="Search").press_sequentially("exploiter")
        expect(page.locator(".md-search-result__list")).to_contain_text("Glossary", timeout=60_000)
        for flag, found in (("--grade", "Evaluate"), ("--no-open", "twod play")):
            page.get_by_role("textbox", name="Search").clear()
            page.get_by_role("textbox", name="Search").press_sequentially(flag)
            expect(page.locator(".md-search-result__list")).to_contain_text(flag)
            expect(page.locator(".md-search-result__list")).to_contain_text(found)
        page.goto(Path("site/api-agents.html").resolve().as_uri())
        widths = page.locator(".doc-signature code").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")
        assert set(widths) == {0}
        assert [url for url in requests if not url.startswith(("file:", "blob:", "data:"))] == []
