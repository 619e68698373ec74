"""What is printed explains itself: a table says what its figures are, and a note is one plain line."""

import html

import pytest
from helpers import TINY, flags, python

import twod_agents
from twod_agents.output import meanings
from twod_agents.output.tables import ResultTable

NOTES = """
import sys, warnings
from twod_env.notes import Note, warn
sys.stderr = sys.stdout
warn("the first")
warnings.warn("another kind")
warnings.filterwarnings("ignore", category=Note)
warn("the second")
"""


def test_a_note_in_python_is_one_plain_line_that_can_be_filtered():
    note, other_warning, *_ = lines = python("-c", NOTES).splitlines()
    assert note == "Note: the first."
    assert "UserWarning: another kind" in other_warning
    assert "the second" not in "".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("word", "meaning"),
    [("gap", meanings.GAP), ("gain", meanings.GAIN), ("best response takes", meanings.BEST_RESPONSE)],
)
def test_every_table_with_a_measure_says_what_it_is(word, meaning):
    entries = {"a": ["hold10", "hold20"], "b": ["hold30"]}
    rules = {"jokers": (), "rounds": 1}
    study = twod_agents.Study(entries, ["odds"], rules, games=20, grade=True, exploit=True, exact=True)
    showing = []
    for table in study.run().tables():
        cells = [*table.header, *(cell for row in table.rows for cell in row)]
        if any(f" {word} " in f" {cell} ".replace(",", "") for cell in cells):
            showing.append(table)
    assert len(showing) == 3  # Each agent, each label's mean, and the difference.
    assert all(meaning in table.text() for table in showing)


def test_a_single_result_says_what_its_figure_is():
    graded = twod_agents.grade("odds", rules={"jokers": (), "rounds": 1}, games=5)
    assert html.escape(meanings.GAP) in graded._repr_html_()


def test_training_explains_its_lines_once(twod):
    out = twod("train", *flags(TINY | {"curve_games": 2}))
    assert out.count(" gap ") > 1
    assert out.count(meanings.GAP) == 1
    assert out.index(meanings.GAP) < out.index(" gap ")


def test_every_form_of_a_table_has_its_legend_as_text():
    table = ResultTable("Title", ["a"], [["1"]], legend=["by <b>"])
    assert "by <b>" in table.text()
    assert "% by <b>" in table.latex()
    assert r"by \<b\>" in table.markdown()
    assert "by &lt;b&gt;" in table.html()
