"""The page, in a real Chromium. Every test also fails on a console error, or on a request to another host."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from served import answered, chromium, click, serious_findings, serving, waits_for

import twod_agents
from twod_env import Replay, Rules

MARKUP = "</script><img>{title}"
OWN = ("http://127.0.0.1:", "file:", "data:")
PHONE = {"width": 360, "height": 720}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page, faults = context.new_page(), []
        page.faults = faults
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.startswith(OWN) or faults.append(r.url))
        yield page
        assert faults == []


def sit(page, server):
    page.goto(server.address)
    page.get_by_label("Pace").select_option("Instant")
    return waits_for(page)


def is_sound(page):
    return serious_findings(page) == [] and page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("players", "scheme"), [(2, "light"), (5, "dark")])
def test_a_whole_game_by_clicks_and_its_review(page, players, scheme):
    page.emulate_media(color_scheme=scheme)
    if players == 5:
        page.set_viewport_size(PHONE)
    arguments = ("--players", players, "--against", "champion", "--seed", 3, "--people", MARKUP, "--save", "game.json")
    with serving(*arguments) as server:
        sit(page, server)
        click(page, "Hint")
        expect(page.get_by_role("button", name="Stay in")).to_contain_text("Best")
        assert is_sound(page)
        click(page, "and leave the round")
        expect(page.locator("#panel")).to_contain_text("Better was to stay in")
        click(page, "Take it back")
        page.get_by_label("Tutor").uncheck()
        turns = 0
        while waits_for(page) == "move":
            turns += 1
            click(page, page.locator("#moves button").nth(int(turns % 3 == 0)))

        saved = Replay.load("game.json")
        assert saved.game().is_over and [move for _, move in saved.taken_back] == ["0:bank"]
        scores = page.locator(".seat dl div:nth-child(2) dd").all_text_contents()
        assert scores == [f"{score:,}" for score in saved.game().scores]
        assert page.locator(".seat h3").first.text_content() == MARKUP and page.locator("img").count() == 0
        page.keyboard.press("[")
        expect(page.locator("#told .tag")).to_be_visible()
        assert is_sound(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Save review").click()
        assert Path(download.value.path()).read_text("utf-8") == twod_agents.review("game.json").html
        click(page, "Play on from here")
        again = waits_for(page) == "move" and Replay.load("game-2.json")
        assert again.moves == saved.moves[: len(again.moves)] and again.game().to_act == 0
        page.close()


def test_keys_a_double_click_a_second_tab_a_new_game_and_a_server_that_goes(page):
    with serving("--people", "Ana", "Bo", "--real-dice", "--jokers", "none", "--rounds", 1) as server:
        assert sit(page, server) == "throw" and is_sound(page)
        with answered(page):
            page.keyboard.type("35")
        with answered(page):
            page.get_by_role("button", name="Stay in").dblclick(delay=100)
        other = page.context.new_page()
        other.goto(server.address)
        page.reload()
        for tab in (page, other):
            expect(tab.get_by_role("heading", name="Ana, your move")).to_be_visible()
            assert tab.locator("#log p").last.text_content() == "Bo stays in."
        other.keyboard.press("1")
        expect(page.locator("#log")).to_contain_text("Ana stays in.")
        other.close()

        page.keyboard.press("r")
        expect(page.get_by_role("dialog")).to_contain_text("skeespin")
        assert is_sound(page)
        page.keyboard.press("Escape")
        page.keyboard.press("n")
        page.get_by_label("Players").select_option("3")
        for seat, agent in enumerate(("ppo-3p", "perfect", "odds")):
            page.get_by_label(f"Seat {seat}", exact=True).select_option(agent)
        assert page.get_by_label("Seat 1", exact=True).locator("[value=ppo-2p]").is_disabled()
        page.get_by_label("We throw real dice").uncheck()
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".refusal")).to_contain_text("needs 2 players and no jokers")
        assert is_sound(page)
        page.get_by_label("Seat 1", exact=True).select_option("champion")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("heading", name="Luck and skill")).to_be_visible()
        assert page.locator(".seat h3").all_text_contents() == ["ppo-3p", "champion", "odds"] and page.faults == []

        server.interrupt()
        expect(page.locator("#problem")).to_contain_text("server has gone")
        page.close()
        page.faults.clear()  # The browser logs each request that failed.


def test_a_saved_review_works_from_a_file_and_in_a_notebook(page):
    moves = "3-5 1:pass 0:pass 1-2 0:bank 1:pass 1-2"
    review = twod_agents.review(Replay(Rules(rounds=1, jokers=()), moves.split(), (MARKUP, "Zoë")))
    review.save("game.html")
    Path("notebook.html").write_text(f"<meta charset=utf-8>{review._repr_html_()}", "utf-8")
    page.context.set_offline(True)
    page.goto(Path("game.html").resolve().as_uri())
    assert page.title() == f"2D: {MARKUP} and Zoë" and page.locator("img").count() == 0
    page.keyboard.press("]")
    expect(page.locator("#told")).to_contain_text(f"{MARKUP} banks 8.")
    assert page.get_by_role("button", name="Play on").count() == 0 and is_sound(page)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#told")).to_have_text("Zoë stays in.")
    page.locator("#graph").click(position={"x": page.locator("#graph").bounding_box()["width"] - 2, "y": 20})
    expect(page.locator("#told")).to_contain_text("Game over")

    page.goto(Path("notebook.html").resolve().as_uri())
    page.frame_locator("iframe").get_by_role("button", name="Next mistake").click()
    expect(page.frame_locator("iframe").locator("#told")).to_contain_text("banks 8.")
