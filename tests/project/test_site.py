"""The manual as a site."""

import json
import re

import pytest
from helpers import ROOT, python
from playwright.sync_api import expect
from served import chromium

from twod_agents.cli import main

pytestmark = pytest.mark.slow

COMMANDS = ["train", "evaluate", "benchmark", "sweep", "play", "replay"]
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    python("-m", "mkdocs", "build", "--strict", "--config-file", ROOT / "mkdocs.yml", "--site-dir", folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A tab, which must ask nothing of the web."""
    tab = browser.new_page()
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    tab.close()
    assert [url for url in requests if not url.startswith(("file:", "blob:", "data:"))] == []


@pytest.fixture(scope="module")
def index_entries(site):
    return json.loads((site / "search/search_index.json").read_text())["docs"]


def first_answer(page, site, query):
    """Search, and give the link to the best match. The first page's own link stands above its best section's."""
    page.goto((site / "index.html").as_uri())
    page.get_by_role("textbox", name="Search").fill(query)
    page.keyboard.press("End")  # The theme reads the query when a key comes up.
    first_page = page.locator(".md-search-result__item").first
    expect(first_page).to_be_visible(timeout=60_000)
    links = first_page.locator("> a").all()
    return max(links, key=lambda link: float(link.locator("article").get_attribute("data-md-score")))


@pytest.mark.parametrize(
    ("query", "address", "words"),
    [
        ("gap", r"measures\.html", "win share"),
        ("add a loss term", r"changing-the-learner\.html.*#.*loss", "def loss"),
        ("--no-open", r"commands\.html.*#play-no-open$", "address"),
        ("no-open", r"commands\.html.*#play-no-open$", "address"),
        ("--seed", r"commands\.html.*#\w+-seed$", "default"),
        ("--no-real-dice", r"commands\.html.*#play-real-dice$", "twod play"),
        ("BatchEnv", r"(api-env|environments)\.html.*#.*[Bb]atch", "game"),
    ],
)
def test_the_first_result_of_a_search_answers_it(page, site, query, address, words):
    answer = first_answer(page, site, query)
    expect(answer).to_have_attribute("href", re.compile(address))
    expect(answer).to_contain_text(words)


def test_source_files_are_pages_but_are_not_searched(site, index_entries):
    assert list(site.glob("source/examples/*.html"))
    assert [entry["location"] for entry in index_entries if entry["location"].startswith("source/")] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_flag_of_the_help_has_an_entry_in_the_search(command, index_entries, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    locations = {entry["location"] for entry in index_entries}
    assert flags
    assert [flag for flag in flags if f"commands.html#{command}-{flag[2:]}" not in locations] == []


def test_the_changelog_is_rendered(page, site):
    page.goto((site / "changelog.html").as_uri())
    expect(page.get_by_role("heading", name="0.2.0").first).to_be_visible()
    expect(page.get_by_role("columnheader", name="To upgrade").first).to_be_visible()


def test_the_page_of_commands_has_examples_and_fits_a_phone(page, site):
    page.set_viewport_size(PHONE)
    page.goto((site / "commands.html").as_uri())
    expect(page.locator("article pre").first).to_contain_text("twod train")
    overflows = page.locator("html, article, article *").evaluate_all(
        "all => all.map(element => element.clientWidth && element.scrollWidth - element.clientWidth)"
    )
    assert set(overflows) == {0}


def test_the_reference_has_the_settings_and_wraps_long_signatures(page, site):
    page.goto((site / "api-training.html").as_uri())
    expect(page.locator("article")).to_contain_text("decoupled weight decay")
    page.goto((site / "api-agents.html").as_uri())
    overflows = page.locator(".doc-signature code").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")
    assert set(overflows) == {0}
