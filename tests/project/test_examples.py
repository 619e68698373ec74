"""The examples, the benchmarks and the manual's code all run."""

import functools
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import jupytext
import matplotlib
import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, TINY, flags, python, weights
from PIL import Image

import twod_agents
from twod_env import Rules, feature_names

EXAMPLES = ROOT / "examples"
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs an example as a script, but in this process, which has loaded the libraries already."""

    def run(name, *arguments):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def last_number(text):
    return float(text.split()[-1])


def last_numbers(text):
    """The number at the end of each line."""
    return [last_number(line) for line in text.splitlines()]


def gaps_in(text):
    return [float(gap) for gap in re.findall(r"gives away (\S+)", text)]


def read_json(path):
    return json.loads(Path(path).read_text())


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_the_aec_loop():
    out = python(EXAMPLES / "aec_loop.py")
    paid = [float(reward) for reward in re.findall(r"is paid (\S+)", out)]
    assert len(paid) == 3
    assert sum(paid) == pytest.approx(0, abs=0.02)
    assert max(paid) > 0
    assert "Game over" in out


@pytest.mark.slow
def test_stock_maskable_ppo_learns_and_is_judged(example, twod):
    example("stock_maskable_ppo.py", 6000)
    twod("evaluate", "stock_ppo.zip", "--against", "random", "--games", 4000, "--json", "out.json")
    assert read_json("out.json")["results"][0]["win_share"] > 0.65


@pytest.mark.slow
def test_an_own_network_learns(example):
    assert last_number(example("own_network.py", 60_000)) > 0.6


@pytest.mark.slow
def test_an_own_loss_has_its_effect(example):
    free, thrifty = last_numbers(example("own_loss.py", 50_000))
    assert thrifty < free / 2


def test_an_own_callback_tracks_and_stops_a_run(twod):
    small = ["--envs", 256, "--batch-size", 512, "--hidden", 32, "--rounds", 4, "--curve-every", 20_000, "--steps", 3e5]
    twod("train", "--callback", f"{EXAMPLES}/own_callback.py:track", *small, "--curve-games", 500)
    lines = read_json_lines("metrics.jsonl")
    last = lines[-1]
    assert last["win_share/odds"] >= 0.7
    assert last["steps"] < 300_000
    assert len(lines) > 1


@pytest.mark.slow
def test_a_magnet_is_swept_over_its_coefficient_to_exact_exploitability(twod):
    game = "--sealed-exits yes --jokers none --rounds 1 --seeds 0 --games 20 --against odds --workers 1 --out out"
    small = flags(TINY | {"learning_rate": 0.05})
    twod("sweep", "--learner", f"{EXAMPLES}/magnet.py:Magnet", "--pull", 0, 30, "--exact", *game.split(), *small)
    rows = read_json("out/sweep.json")["results"]
    assert [row["runs"] for row in rows] == ["pull=0.0", "pull=30.0"]
    assert all(0 < row["exploitability"] < 0.5 for row in rows)
    divergences = {}
    for run in Path("out").glob("*/seed=0"):
        pull = read_json(run / "run.json")["settings"]["pull"]
        divergences[pull] = read_json_lines(run / "metrics.jsonl")[-1]["magnet_kl"]
    assert divergences[30] < divergences[0] / 2


def test_the_config_file_trains_at_several_tables(twod):
    out = twod("train", "--config", EXAMPLES / "many_tables.toml", *flags(TINY))
    assert "4 players, 5 rounds, all jokers; tables of 3, 4, 6" in out
    assert "against ppo-4p" in out


@pytest.mark.slow
def test_a_clone_of_tactician_plays_like_it_and_then_improves(example):
    clone, improved = last_numbers(example("clone_tactician.py", 150_000))
    assert 0.44 < clone < 0.54
    assert improved > clone + 0.05


def test_an_own_agent_in_a_tournament(example):
    ranking = [line.split()[0] for line in example("own_agent.py").splitlines()]
    assert (ranking[0], ranking[-1]) == ("tactician", "hold20")
    assert "Chaser" in ranking


@pytest.mark.slow
def test_psro_finds_responses_and_mixes_them(example):
    *generations, mixture = example("psro.py", 2, 20_000, 1).splitlines()
    assert len(generations) == 2
    assert float(generations[0].split()[3]) > 0.55
    assert twod_agents.load(mixture).chances[0] == 0
    first_ceiling, last_ceiling = last_numbers("\n".join(generations))
    assert 0 < first_ceiling < 0.5 and 0 < last_ceiling < 0.5
    assert np.ptp(np.asarray(Image.open("psro.png"))) > 0


@pytest.mark.slow
def test_watching_the_stranger_beats_playing_safe(example):
    watching, safe = (float(line.split()[2]) for line in example("watch_the_stranger.py", 2, 4000).splitlines())
    assert watching > safe + 0.02


def test_the_one_move_search_beats_random(example):
    assert last_number(example("one_move_search.py")) > 0.65


@pytest.mark.slow
def test_the_batch_training_loop_learns(example):
    assert last_number(example("batch_reinforce.py")) > 0.8


@pytest.mark.slow
def test_an_own_method_gets_to_the_benchmarks_table(example, monkeypatch):
    monkeypatch.setattr(twod_agents, "benchmark", functools.partial(twod_agents.benchmark, games=1000, workers=1))
    rows = {line.split()[0]: line.split() for line in example("own_method.py", 30, "table").splitlines() if line}
    assert rows["reinforce"][1] == "3"
    assert float(rows["tactician"][2]) == pytest.approx(0.089, abs=0.025)
    shares = [twod_agents.evaluate(file, "ppo-4p", games=1000).win_share for file in Path("runs").iterdir()]
    distance = float(rows["reinforce"][2])
    assert distance > float(rows["tactician"][2])
    assert distance == pytest.approx(0.25 - np.mean(shares), abs=0.01)


def test_openspiels_mcts_is_graded_beside_guessing(example):
    searching, guessing = gaps_in(example("openspiel_mcts.py", 4, 2))
    assert guessing == round(twod_agents.grade("random", games=2).gap, 3)
    assert searching != guessing


@pytest.mark.slow
def test_openspiels_mcts_gives_away_far_less_than_guessing():
    # In one round without jokers the rollouts are short, so there is time for enough games to tell the two apart.
    rules = Rules(rounds=1, jokers=())
    mcts_class = runpy.run_path(str(EXAMPLES / "openspiel_mcts.py"))["Mcts"]
    searching = twod_agents.grade(mcts_class(simulations=50), rules=rules, games=100)
    guessing = twod_agents.grade("random", rules=rules, games=100)
    assert searching.gap < guessing.gap / 2
    assert searching.ci95[1] < guessing.ci95[0]


@pytest.mark.jax
def test_the_ppo_in_jax_learns(example):
    assert "three ppo-4p" in example("jax_ppo.py", 8, 0)
    assert twod_agents.evaluate("jax_ppo.safetensors", "random", games=2000, sample=True).win_share > 0.32


@pytest.mark.jax
def test_the_search_of_mctx_improves_on_its_network(example):
    tensors = safetensors.numpy.load_file(ROOT / "agents/pretrained/champion-many.safetensors")
    for name in tensors:
        if name.startswith(("actor", "aim")):
            tensors[name] = 0 * tensors[name]  # All that the search knows then comes from the critic.
    twod_agents.save_policy(tensors, "critic.safetensors", network="seats")
    searching, plain = gaps_in(example("mctx_search.py", "critic.safetensors", 4, 16))
    guessing = twod_agents.grade("random", games=16).gap
    assert searching < plain / 2
    assert searching < guessing / 2


@pytest.mark.slow
def test_the_picture_of_the_equilibrium(example):
    example("where_it_mixes.py")
    # The panels, without the colour bar, have stakes that are never banked, always banked, and banked at times.
    picture = np.asarray(Image.open("mixing.png").convert("RGB"), int)[:, :750]
    for chance, least in ((0.0, 0.05), (1.0, 0.02), (0.5, 0.002)):
        colour = matplotlib.colormaps["viridis"](chance, bytes=True)[:3]
        has_colour = abs(picture - colour).sum(axis=2) < 25
        assert has_colour.mean() > least


@pytest.mark.heavy
def test_torchrl_learns_on_the_parallel_environment():
    assert last_number(python(EXAMPLES / "torchrl_parallel.py", 8000)) > 0.6


@pytest.mark.heavy
def test_tianshou_collects():
    assert "20 games; rewards sum to 0" in python(EXAMPLES / "tianshou_collect.py")


@pytest.mark.heavy
def test_torchrl_collects():
    assert int(python(EXAMPLES / "torchrl_collect.py").split()[-2]) >= 10


@pytest.mark.heavy
def test_torchrl_makes_the_gymnasium_environment():
    script = "import twod_env, torchrl.envs; print(len(torchrl.envs.GymEnv('twod_env/twod-v0').rollout(3)))"
    assert python("-c", script).split()[-1] == "3"


@pytest.mark.heavy
def test_the_speed_benchmark_measures_every_peer():
    out = python(ROOT / "benchmarks/speed.py", "--turns", 2)
    for peer in ("PettingZoo", "OpenSpiel", "Pgx", "backgammon", "1 thread"):
        assert re.search(rf"{peer}.* \d+\.\d\dx", out)


def run_and_check_claims(code, name):
    """A comment after a call of print is what that call must print."""
    printed = {}

    def record(*values):
        printed[sys._getframe(1).f_lineno] = " ".join(map(str, values))

    variables = {"__name__": "__main__", "print": record}
    exec(compile(code, name, "exec"), variables)
    matches = [re.search(r"print\(.*\)  # (.*)", line) for line in code.splitlines()]
    claims = {number: match[1] for number, match in enumerate(matches, 1) if match}
    assert {number: printed.get(number) for number in claims} == claims
    return variables


def test_a_claim_is_held_to_its_own_line():
    with pytest.raises(AssertionError):
        run_and_check_claims("print(True)  # True\nprint(False)  # True", "page")


def pages_with_code():
    for page in PAGES:
        text = page.read_text()
        if "```python" in text and page != TUTORIAL:
            marks = [pytest.mark.jax] if "import jax" in text else []
            yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize("page", list(pages_with_code()))
def test_the_manuals_code_runs_and_prints_what_it_says(page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    run_and_check_claims("\n".join(blocks), page.name)


@pytest.mark.slow
def test_the_tutorial_runs_as_a_notebook_at_a_small_size():
    notebook = jupytext.read(TUTORIAL)
    sizes, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    variables = run_and_check_claims("\n".join([sizes, "STEPS, GAMES = 16_000, 12", *cells]), TUTORIAL.name)
    assert notebook.metadata.kernelspec.name == "python3"
    assert Path("review.html").stat().st_size > 10_000
    assert [(group.label, len(group.by_seed)) for group in variables["findings"].groups] == [("ppo", 3), ("signs", 3)]
    assert not np.array_equal(*(weights(folders[0]) for folders in variables["runs"].values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere_and_its_flags_exist(page, capsys):
    from twod_agents.cli import main

    text = page.read_text()
    links = re.findall(r"]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    command_line = r"^(?:twod |python )(train|evaluate|benchmark|sweep|play|replay)(?:\.py)?(.*)"
    for command, arguments in re.findall(command_line, text.replace("\\\n", ""), re.M):
        # A learner adds flags of its own to the help.
        learner = re.findall(r"--learner=\S+", arguments.replace("--learner ", f"--learner={ROOT}/"))
        with pytest.raises(SystemExit):
            main([command, *learner, "--help"])
        known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
        used = {word for word in shlex.split(arguments, comments=True) if word.startswith("--")}
        assert used <= known


def test_the_manual_describes_every_feature():
    page = (ROOT / "docs/environments.md").read_text()
    assert [name for name in feature_names() if f"`{name.rpartition('.')[2]}`" not in page] == []
