"""The page, in a real Chromium. Every test also fails on a console error, or on a request to another host."""

import contextlib
import shlex
from pathlib import Path

import pytest
from helpers import wait_until
from playwright.sync_api import expect
from served import answered, chromium, click, serious_findings, serving, waits_for

import twod_agents
from twod_env import Game, Replay, Rules

MARKUP = "</script><img>{title}"
HEBREW = "אבי"
# Gives the left edge of a name on the screen, and that of the last digit of the number after the name.
LEFT_EDGES = """({ firstChild: text }, name) => [text.data.indexOf(name), text.length - 2].map((at) => {
  const range = new Range();
  range.setStart(text, at);
  range.setEnd(text, at + 1);
  return range.getBoundingClientRect().left;
})"""
ALLOWED_URLS = ("http://127.0.0.1:", "file:", "data:")
PHONE = {"width": 360, "height": 720}
PLAIN = ("--jokers", "none", "--rounds", 1)
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context(has_touch=True) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        faults = []
        page.faults = faults

        def note_console_error(message):
            if message.type == "error":
                faults.append(message.text)

        def note_foreign_request(request):
            if not request.url.startswith(ALLOWED_URLS):
                faults.append(request.url)

        context.on("console", note_console_error)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", note_foreign_request)
        yield page
        assert faults == []


def sit(page, server):
    """Open the table at the fastest pace, and return what it first needs from a person."""
    page.goto(server.address)
    page.get_by_label("Pace").select_option("Instant")
    return waits_for(page)


def is_sound(page):
    """Whether the page is accessible and fits the width of its window."""
    return serious_findings(page) == [] and page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def throw(page, faces):
    for face in faces[:-1]:
        page.get_by_role("button", name=face, exact=True).click()
    click(page, page.get_by_role("button", name=faces[-1], exact=True))


def saved_moves(folder="."):
    return " ".join(Replay.load(Path(folder, "game.json")).moves)


@contextlib.contextmanager
def clock_stopped(page, server):
    """Let no time pass on the page during the block. The page's clock must have been installed.

    Such a page cannot ask again, so each command is answered only once it has been carried out.
    """

    def answer_when_done(route):
        route.fetch()
        wait_until(lambda: server.state()["version"] > route.request.post_data_json["version"])
        route.fulfill(json=server.state())

    page.route("**/state*", lambda route: route.fulfill(status=204))
    page.route("**/command*", answer_when_done)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 3600)
    yield
    page.unroute_all(behavior="wait")
    page.clock.resume()


@pytest.mark.slow
def test_a_whole_game_on_a_phone_its_review_and_the_way_back_to_it(page):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    arguments = ("--players", 5, "--rounds", 1, "--against", "odds", "--seed", 3, "--people", MARKUP)
    with serving(*arguments, "--save", "game.json") as server:
        sit(page, server)
        click(page, "Hint")
        expect(page.get_by_role("button", name="Stay in")).to_contain_text("Best")
        assert is_sound(page)
        click(page, "and leave the round")
        click(page, "Keep my move")
        page.get_by_label("Tutor").uncheck()
        while waits_for(page) == "move":
            click(page, page.locator("#moves button").first)

        saved = Replay.load("game.json")
        final_scores = [f"{score:,}" for score in saved.game().scores]
        expect(page.locator(".seat dl div:nth-child(2) dd")).to_have_text(final_scores)
        assert sorted(page.locator("#scores td").all_text_contents()) == sorted(final_scores)
        for part in (page.locator("#scores"), page.get_by_role("button", name="Play again")):
            expect(part).to_be_in_viewport(ratio=1)
        assert page.locator("#graph").count() == 0 and is_sound(page)

        page.get_by_role("button", name="Review").click()
        expect(page.locator("#told")).to_contain_text(f"{MARKUP} banks")  # It leads with the person's mistake.
        expect(page.locator("#felt").get_by_text("Review")).to_be_visible()
        assert "?" not in page.locator("#turn").text_content()
        assert page.locator(".seat h3").first.text_content() == MARKUP and page.locator("img").count() == 0
        assert saved.game().is_over and is_sound(page)
        box = page.locator("#forward").bounding_box()
        page.keyboard.press("End")
        assert page.locator("#forward").bounding_box() == box
        page.reload()
        expect(page.locator(".seat dl div:nth-child(2) dd")).to_have_text(final_scores)
        with page.expect_download() as download:
            page.get_by_role("link", name="Save review").click()
        assert Path(download.value.path()).read_text("utf-8") == twod_agents.review("game.json").html

        page.keyboard.press("[")
        click(page, "Play on from here")
        assert waits_for(page) == "move"
        again = Replay.load("game-2.json")
        assert again.moves == saved.moves[: len(again.moves)] and again.game().to_act == 0
        click(page, f"Review game 1: {MARKUP}, odds")
        assert waits_for(page) == "nothing" and Replay.load("game.json") == saved

        page.route("**/state*", lambda route: route.fulfill(status=403))  # as a server with a new token answers
        expect(page.get_by_role("alert").filter(has_text="new address")).to_be_in_viewport(ratio=1)
        page.get_by_role("button", name="Last move").click()
        expect(page.locator("#told")).to_contain_text("Game over")
        page.faults.clear()  # The browser logs each request that failed.
        page.unroute("**/state*")
        page.close()


@pytest.mark.slow
def test_real_dice_are_corrected_and_go_on_after_the_server_has_gone(page):
    with serving("--people", "Ana", "Bo", "--real-dice", *PLAIN, "--save", "game.json") as server:
        assert sit(page, server) == "throw" and is_sound(page)
        page.get_by_label("Pace").focus()
        page.keyboard.type("341")
        expect(page.get_by_role("heading", name="Ana, your move")).to_be_visible()
        with answered(page):
            page.get_by_role("button", name="Stay in").last.dblclick(delay=100)
        page.get_by_role("button", name="6", exact=True).click()
        page.get_by_role("button", name="Take it back").click()  # the die alone
        throw(page, "25")
        assert waits_for(page) == "nothing" and saved_moves() == "3-4 1:pass 0:pass 2-5"
        click(page, "Take it back")
        assert waits_for(page) == "throw"

        printed = server.interrupt().splitlines()[-1].strip()
        expect(page.locator("#problem code")).to_have_text(printed)
    with serving(*shlex.split(printed)[2:]) as server:
        assert sit(page, server) == "throw" and "--browser" in printed
        page.faults.clear()  # The browser logs each request that failed.
        throw(page, "22")
        click(page, "and leave the round")  # No tutor stops those who keep score.
        assert saved_moves() == "3-4 1:pass 0:pass 2-2 0:bank"
        page.close()


@pytest.mark.slow
def test_real_dice_are_typed_ahead_and_no_press_answers_another_question_than_it_was_meant_for(page):
    arguments = ("--people", "Ana", "Bo", "Cy", "--real-dice", "--sealed-exits", *PLAIN)
    with serving(*arguments, "--save", "saves/game.json") as server:
        page.clock.install()
        sit(page, server)
        with clock_stopped(page, server):  # So all the presses come at the same instant.
            page.keyboard.type("35" + "111" + "24" + "0" + "26")
            expect(page.locator(".seat dd").first).to_have_text("22")
            page.keyboard.type("52")  # The 5 answers nothing, so the 2 may not be meant as "bank".
            expect(page.locator("#dropped")).to_be_visible()
        assert saved_moves("saves") == "3-5 1:pass 2:pass 0:pass 2-4 2:pass 0:pass 1:pass 2-6"

        page.get_by_role("button", name="and leave the round").focus()
        expect(page.get_by_role("button", name="and leave the round")).to_be_enabled()
        with answered(page):
            page.keyboard.press("Enter")
        assert page.locator("#moves :focus").count() == 0  # Nothing shows the next person what was answered.
        click(page, "Everyone stays")
        page.get_by_role("button", name="4", exact=True).dblclick()
        expect(page.get_by_role("button", name="A double")).to_be_enabled()
        assert saved_moves("saves").endswith("2-6 0:bank 1:pass 2:pass")

        Path("saves").rename("moved")
        Path("saves").write_text("a file where the folder was")
        click(page, "A double")
        expect(page.get_by_role("alert").filter(has_text="Could not save")).to_be_in_viewport()
        assert "Saved as" not in page.locator("main").inner_text()
        Path("saves").unlink()
        click(page, "Save again")
        assert saved_moves("saves").endswith("2:pass 4-4") and page.locator("#problem").is_hidden()
        page.close()


@pytest.mark.slow
def test_a_second_press_is_ignored_for_a_moment_after_a_late_question_shows(page):
    with serving("--against", "hold20", "--seed", 3, "--jokers", "none") as server:
        page.clock.install()
        sit(page, server)
        page.get_by_label("Tutor").uncheck()
        page.get_by_label("Pace").select_option("Slow")
        with clock_stopped(page, server):
            with answered(page):
                page.keyboard.press("1")
            while page.get_attribute("body", "data-waits-for") == "step":
                with answered(page):
                    page.clock.fast_forward(6000)
            version = server.state()["version"]
            expect(page.locator("#moves button").first).to_be_disabled()
            page.keyboard.press("1")
            with answered(page):
                page.keyboard.press("h")
            assert (server.state()["after"], server.state()["version"]) == ("hint", version + 1)
        expect(page.locator("#moves button").first).to_be_enabled()
        page.close()


def test_on_a_phone_a_scroll_from_the_graph_only_scrolls_and_a_tap_near_a_dot_finds_its_mistake(page):
    moves = "1-1 1:pass 0:pass 1-1 0:pass 1:pass " * 10 + "1-1 1:bank 0:pass 2-2 0:bank"
    twod_agents.review(Replay(Rules(rounds=1, jokers=()), moves.split())).save("a.html")
    page.set_viewport_size(PHONE)
    page.goto(Path("a.html").resolve().as_uri())
    page.locator("#graph").evaluate("graph => graph.scrollIntoView({block: 'center'})")
    dot = page.locator(".dot.rim").first.evaluate("dot => dot.getBoundingClientRect().toJSON()")
    scrolled = page.evaluate("scrollY")

    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": dot["x"], "y": dot["y"]}]})
    for distance in (5, 30, 60):
        point = {"x": dot["x"] + 3, "y": dot["y"] + distance}
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    page.wait_for_function("before => scrollY < before", arg=scrolled)
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    assert page.locator("#slider").input_value() == "0"

    page.keyboard.press("]")
    first_mistake = page.locator("#slider").input_value()
    page.keyboard.press("Home")
    page.locator("#graph").evaluate("graph => graph.scrollIntoView({block: 'center'})")
    dot = page.locator(".dot.rim").first.evaluate("dot => dot.getBoundingClientRect().toJSON()")
    page.touchscreen.tap(dot["x"] - 9, dot["y"] + 4)
    expect(page.locator("#slider")).to_have_value(first_mistake)

    for width, height in ((320, 568), (667, 375)):
        page.set_viewport_size({"width": width, "height": height})
        for part in (page.locator("#told"), page.locator("#forward"), *page.locator("#detail .option").all()):
            expect(part).to_be_in_viewport(ratio=0.99)


@pytest.mark.slow
def test_the_tutor_warns_before_sealed_answers_show_and_then_they_are_final(page):
    with serving("--against", "hold20", "--real-dice", "--sealed-exits", *PLAIN, "--save", "game.json") as server:
        sit(page, server)
        throw(page, "11")
        for choice in ("Take it back", "Keep my move"):
            assert waits_for(page) == "move"
            click(page, "and leave the round")
            assert waits_for(page) == "keep" and "stays in" not in page.locator("main").inner_text()
            click(page, choice)
        expect(page.locator("#log")).to_contain_text("hold20 stays in")
        assert page.get_by_role("button", name="Take it back").count() == 0 and saved_moves() == "1-1 1:pass 0:bank"
        page.close()


@pytest.mark.slow
def test_the_table_shows_a_cancel_and_a_bust_and_outlasts_a_dropped_request_and_a_second_tab(page):
    page.set_viewport_size(PHONE)
    start = Game().snapshot() | {"odds_seen": [7], "jokers": [[0] * 6, [0, 0, 0, 1, 0, 0]]}
    Replay(Rules(), ["6-6", "1:cancel"], ("Ana", "Bo"), start, (0, 1), real_dice=True).save("game.json")
    with serving("--resume", "game.json") as server:
        sit(page, server)
        expect(page.locator("[data-fate=cancel] .stamp")).to_be_in_viewport()
        for part in (*page.locator("#moves button").all(), *page.locator(".seat").all()):
            expect(part).to_be_in_viewport(ratio=1)
        page.route("**/command*", lambda route: route.abort(), times=1)
        click(page, page.locator("#moves button").first)
        assert page.locator("#problem").text_content() == "" and len(page.faults) == 1
        page.faults.clear()
        other = page.context.new_page()
        other.goto(server.address)
        assert waits_for(other) == "move"
        click(other, other.locator("#moves button").first)
        other.close()
        throw(page, "34")
        expect(page.locator("#news [data-event=bust]")).to_be_in_viewport(ratio=1)
        page.close()


@pytest.mark.slow
def test_a_watched_game_goes_on_under_its_names_and_a_new_one_is_set_up(page):
    Replay(Rules(jokers=()), ["3-5", "1:pass"], ("hold20", "odds")).save("game.json")
    with serving("--resume", "game.json", "--save", "game.json") as server:
        page.goto(server.address)
        page.get_by_label("Pace").select_option("Fast")
        page.locator("#pause").click(delay=700)  # The game moves on between the press and the release.
        expect(page.get_by_role("button", name="One move")).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="One move")).to_be_visible()
        click(page, "One move")
        saved = Replay.load("game.json")
        assert saved.names == ("hold20", "odds") and len(saved.moves) > 2

        page.keyboard.press("r")
        expect(page.get_by_role("dialog")).to_contain_text("skeespin")
        assert is_sound(page)
        page.keyboard.press("Escape")
        page.get_by_label("Pace").select_option("Instant")
        page.keyboard.press("n")
        page.get_by_label("Players").select_option("3")
        page.get_by_label("Rounds", exact=True).fill("1")
        for seat, agent in enumerate(("ppo-3p", "perfect", "odds")):
            page.get_by_label(f"Seat {seat}", exact=True).select_option(agent)
        assert page.get_by_label("Seat 1", exact=True).locator("[value=ppo-2p]").is_disabled()
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".refusal")).to_contain_text("needs 2 players and no jokers")
        assert is_sound(page) and server.state()["isPaused"]
        page.get_by_label("Seat 1", exact=True).select_option("champion")
        page.get_by_role("button", name="Start").click()
        page.get_by_role("button", name="Review", exact=True).click()
        expect(page.get_by_role("heading", name="Luck and skill")).to_be_visible()
        assert page.locator(".seat h3").all_text_contents() == ["ppo-3p", "champion", "odds"]
        page.close()


def test_a_saved_review_works_from_a_file_and_in_a_notebook(page):
    moves = "3-5 1:pass 0:pass 1-2 0:bank 1:pass 1-2"
    review = twod_agents.review(Replay(Rules(rounds=1, jokers=()), moves.split(), (MARKUP, HEBREW)))
    review.save("game.html")
    Path("notebook.html").write_text(f"<meta charset=utf-8>{review._repr_html_()}", "utf-8")
    page.context.set_offline(True)
    page.goto(Path("game.html").resolve().as_uri())
    assert page.title() == f"2D: {MARKUP} and {HEBREW}\u200e" and page.locator("img").count() == 0
    page.keyboard.press("]")
    expect(page.locator("#told")).to_contain_text(f"{MARKUP} banks 8.")
    assert page.get_by_role("button", name="Play on").count() == 0 and is_sound(page)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#told")).to_contain_text(HEBREW)
    page.get_by_label("Whose mistakes").select_option("1")
    expect(page.get_by_role("button", name="Previous mistake")).to_be_disabled()
    page.keyboard.press("ArrowRight")
    name, number = page.locator("#detail .quiet").first.evaluate(LEFT_EDGES, HEBREW)
    assert name < number
    page.locator("#graph").click(position={"x": page.locator("#graph").bounding_box()["width"] - 2, "y": 20})
    expect(page.locator("#told")).to_contain_text("Game over")

    page.goto(Path("notebook.html").resolve().as_uri())
    page.frame_locator("iframe").get_by_role("button", name="Next mistake").click()
    expect(page.frame_locator("iframe").locator("#told")).to_contain_text("banks 8.")
