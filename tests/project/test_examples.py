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
from twod_env import feature_names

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


def test_the_aec_loop():
    out = python(EXAMPLES / "aec_loop.py")
    paid = [float(reward) for reward in re.findall(r"is paid (\S+)", out)]
    assert len(paid) == 3 and sum(paid) == pytest.approx(0, abs=0.02) and max(paid) > 0 and "Game over" in out


def test_stock_maskable_ppo_learns_and_is_judged(example, twod):
    example("stock_maskable_ppo.py", 6000)
    twod("evaluate", "stock_ppo.zip", "--against", "random", "--games", 4000, "--json", "out.json")
    assert json.loads(Path("out.json").read_text())["results"][0]["win_share"] > 0.65


def test_an_own_network_learns(example):
    assert float(example("own_network.py", 60_000).split()[-1]) > 0.6


def test_an_own_loss_has_its_effect(example):
    free, thrifty = (float(line.split()[-1]) for line in example("own_loss.py", 50_000).splitlines())
    assert thrifty < free / 2


def test_an_own_callback_tracks_and_stops_a_run(twod):
    small = ["--envs", 256, "--batch-size", 512, "--hidden", 32, "--rounds", 4, "--curve-every", 20_000, "--steps", 3e5]
    twod("train", "--callback", f"{EXAMPLES}/own_callback.py:track", *small, "--curve-games", 500)
    *_, last = lines = [*map(json.loads, Path("metrics.jsonl").read_text().splitlines())]
    assert last["win_share/odds"] >= 0.7 and last["steps"] < 300_000 and len(lines) > 1


def test_a_magnet_is_swept_over_its_coefficient_to_exact_exploitability(twod):
    game = "--sealed-exits yes --jokers none --rounds 1 --seeds 0 --games 20 --against odds --workers 1 --out out"
    small = flags(TINY | {"learning_rate": 0.05})
    twod("sweep", "--learner", f"{EXAMPLES}/magnet.py:Magnet", "--pull", 0, 30, "--exact", *game.split(), *small)
    rows = json.loads(Path("out/sweep.json").read_text())["results"]
    assert [row["runs"] for row in rows] == ["pull=0.0", "pull=30.0"]
    assert all(0 < row["exploitability"] < 0.5 for row in rows)
    divergences = {}
    for run in Path("out").glob("*/seed=0"):
        pull = json.loads((run / "run.json").read_text())["settings"]["pull"]
        divergences[pull] = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["magnet_kl"]
    assert divergences[30] < divergences[0] / 2


def test_the_config_file_trains_at_several_tables(twod):
    out = twod("train", "--config", EXAMPLES / "many_tables.toml", *flags(TINY))
    assert "4 players, 5 rounds, all jokers; tables of 3, 4, 6" in out and "against ppo-4p" in out


def test_a_clone_of_tactician_plays_like_it_and_then_improves(example):
    clone, improved = (float(line.split()[-1]) for line in example("clone_tactician.py", 150_000).splitlines())
    assert 0.44 < clone < 0.54 and improved > clone + 0.05


def test_an_own_agent_in_a_tournament(example):
    ranking = [line.split()[0] for line in example("own_agent.py").splitlines()]
    assert (ranking[0], ranking[-1]) == ("tactician", "hold20") and "Chaser" in ranking


def test_psro_finds_responses_and_mixes_them(example):
    *generations, mixture = example("psro.py", 2, 20_000, 1).splitlines()
    assert len(generations) == 2 and float(generations[0].split()[3]) > 0.55
    assert twod_agents.load(mixture).chances[0] == 0


def test_watching_the_stranger_beats_playing_safe(example):
    watching, safe = (float(line.split()[2]) for line in example("watch_the_stranger.py", 2, 4000).splitlines())
    assert watching > safe + 0.02


def test_the_one_move_search_beats_random(example):
    assert float(example("one_move_search.py").split()[-1]) > 0.65


def test_the_batch_training_loop_learns(example):
    assert float(example("batch_reinforce.py").split()[-1]) > 0.8


def test_an_own_method_gets_to_the_benchmarks_table(example, monkeypatch):
    monkeypatch.setattr(twod_agents, "benchmark", functools.partial(twod_agents.benchmark, games=1000, workers=1))
    rows = {line.split()[0]: line.split() for line in example("own_method.py", 30, "table").splitlines() if line}
    assert rows["reinforce"][1] == "3" and float(rows["tactician"][2]) == pytest.approx(0.089, abs=0.025)
    shares = [twod_agents.evaluate(file, "ppo-4p", games=1000).win_share for file in Path("runs").iterdir()]
    assert float(rows["tactician"][2]) < float(rows["reinforce"][2]) == pytest.approx(0.25 - np.mean(shares), abs=0.01)


def test_openspiels_mcts_is_graded(example):
    searching, guessing = (float(line.split()[3]) for line in example("openspiel_mcts.py", 12, 4).splitlines())
    assert guessing == round(twod_agents.grade("random", games=4).gap, 3) and 0.1 < searching != guessing


@pytest.mark.jax
def test_the_ppo_in_jax_learns(example):
    assert "three ppo-4p" in example("jax_ppo.py", 8, 0)
    assert twod_agents.evaluate("jax_ppo.safetensors", "random", games=2000, sample=True).win_share > 0.32


@pytest.mark.jax
def test_the_search_of_mctx_improves_on_its_network(example):
    tensors = safetensors.numpy.load_file(ROOT / "agents/pretrained/champion-many.safetensors")
    blunted = {name: 0 * each if name.startswith(("actor", "aim")) else each for name, each in tensors.items()}
    twod_agents.save_policy(blunted, "critic.safetensors", network="seats")
    searching, plain = re.findall(r"gives away (\S+)", example("mctx_search.py", "critic.safetensors", 4, 16))
    assert float(searching) < float(plain) / 2


def test_the_picture_of_the_equilibrium(example):
    example("where_it_mixes.py")
    # The panels, without the colour bar, have stakes that are never banked, always banked, and banked at times.
    picture = np.asarray(Image.open("mixing.png").convert("RGB"), int)[:, :750]
    for chance, least in ((0.0, 0.05), (1.0, 0.02), (0.5, 0.002)):
        assert (abs(picture - matplotlib.colormaps["viridis"](chance, bytes=True)[:3]).sum(2) < 25).mean() > least


@pytest.mark.heavy
def test_torchrl_learns_on_the_parallel_environment():
    assert float(python(EXAMPLES / "torchrl_parallel.py", 8000).split()[-1]) > 0.6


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
    assert all(
        re.search(rf"{peer}.* \d+\.\d\dx", out) for peer in ("PettingZoo", "OpenSpiel", "Pgx", "backgammon", "1 thread")
    )


def run_and_check_claims(code, name):
    """A comment after a call of print is what that call must print."""
    printed = {}

    def record(*values):
        printed[sys._getframe(1).f_lineno] = " ".join(map(str, values))

    exec(compile(code, name, "exec"), made := {"__name__": "__main__", "print": record})
    found = (re.search(r"print\(.*\)  # (.*)", line) for line in code.splitlines())
    claims = {number: match[1] for number, match in enumerate(found, 1) if match}
    assert {number: printed.get(number) for number in claims} == claims
    return made


def test_a_claim_is_held_to_its_own_line():
    with pytest.raises(AssertionError):
        run_and_check_claims("print(True)  # True\nprint(False)  # True", "page")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.jax] * ("import jax" in page.read_text()))
        for page in PAGES
        if "```python" in page.read_text() and page != TUTORIAL
    ],
)
def test_the_manuals_code_runs_and_prints_what_it_says(page):
    run_and_check_claims("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)), page.name)


def test_the_tutorial_runs_as_a_notebook_at_a_small_size():
    notebook = jupytext.read(TUTORIAL)
    sizes, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    made = run_and_check_claims("\n".join([sizes, "STEPS, GAMES = 16_000, 12", *cells]), TUTORIAL.name)
    assert notebook.metadata.kernelspec.name == "python3" and Path("review.html").stat().st_size > 10_000
    assert [(group.label, len(group.by_seed)) for group in made["findings"].groups] == [("ppo", 3), ("signs", 3)]
    assert not np.array_equal(*(weights(folders[0]) for folders in made["runs"].values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere_and_its_flags_exist(page, capsys):
    from twod_agents.cli import main

    text = page.read_text()
    assert [link for link in re.findall(r"]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    for command, rest in re.findall(
        r"^(?:twod |python )(train|evaluate|benchmark|sweep|play|replay)(?:\.py)?(.*)", text.replace("\\\n", ""), re.M
    ):
        with pytest.raises(SystemExit):
            main([command, *re.findall(r"--learner=\S+", rest.replace("--learner ", f"--learner={ROOT}/")), "--help"])
        known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
        assert {word for word in shlex.split(rest, comments=True) if word.startswith("--")} <= known


def test_the_manual_describes_every_feature():
    page = (ROOT / "docs/environments.md").read_text()
    assert [name for name in feature_names() if f"`{name.rpartition('.')[2]}`" not in page] == []
