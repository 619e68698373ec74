import collections
import contextlib
import csv
import dataclasses
import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import FIRST_DEMO, QUIET, ROOT, TINY, flags, load_policy, python, some_games, weights
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twod_agents
from twod_agents.loading import parsing
from twod_agents.training import PPO, Sb3Settings, Settings, train
from twod_agents.training.common_settings import CommonSettings
from twod_agents.training.given import Given
from twod_agents.training.planning import plan_run
from twod_agents.training.resolver import Resolver
from twod_agents.usercode.code import Code
from twod_env import InputError, Rules


def planned(**values):
    return plan_run(Given.from_values(values), Resolver())


def planned_settings(rules, settings):
    return planned(**settings.to_dict(), **rules.to_dict()).settings


@contextlib.contextmanager
def recording_calls(*functions):
    """Gives the arguments of each call of each function, under whatever name the caller has imported it."""
    functions_by_code = {function.__code__: function for function in functions}
    calls = collections.defaultdict(list)

    def record(frame, event, _):
        if event == "call" and frame.f_code in functions_by_code:
            calls[functions_by_code[frame.f_code]].append(dict(frame.f_locals))

    profiler = sys.getprofile()
    sys.setprofile(record)
    try:
        yield calls
    finally:
        sys.setprofile(profiler)


def test_a_run_builds_its_settings_once_and_parses_each_spelling_once(twod):
    twod("train", *flags(TINY), "--out", "first")
    arguments = ["--init", "first", "--opponent", "Hold20", "first", "--curve-against", "first", "odds"]
    with recording_calls(CommonSettings.__post_init__, parsing.parse, Code.parse) as calls:
        twod("train", *flags(TINY), *arguments, "--out", "second")
    assert len(calls[CommonSettings.__post_init__]) == 1

    # `parse` also hands on specs and agents, which are no spellings. Grading names `random` of its own accord.
    spellings = [call["agent"] for call in calls[parsing.parse] if isinstance(call["agent"], str)]
    assert sorted(spelling for spelling in spellings if spelling != "random") == ["Hold20", "first", "odds"]
    assert not calls[Code.parse]


def test_a_learners_file_is_run_once_for_its_flags_its_settings_and_its_training(twod):
    Path("mine.py").write_text("from twod_agents.training import PPO\nprint('file run')\nclass Mine(PPO): pass")
    assert twod("train", *flags(TINY), "--learner", "mine.py:Mine").count("file run") == 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class WarmUpSettings(Settings):
    warm_up: int | None = None

    def __post_init__(self):
        super().__post_init__()
        if self.entropy is None:
            object.__setattr__(self, "entropy", self.gamma / 4)
        if self.warm_up is None and self.steps is not None:
            object.__setattr__(self, "warm_up", self.steps // 10)
        if self.steps is not None and self.warm_up > self.steps:
            raise InputError("the warm-up is longer than the run")


class WarmingUp(PPO):
    settings_class = WarmUpSettings


def test_an_own_post_init_sees_both_the_unset_fields_and_their_defaults():
    settings = planned(learner=WarmingUp, gamma=0.5, envs=8).settings
    assert settings.entropy == 0.125
    assert settings.warm_up == planned().settings.steps // 10
    assert WarmUpSettings.from_dict(settings.to_dict()) == settings
    with pytest.raises(InputError, match="warm-up is longer"):
        settings.changed(steps=10)
    with pytest.raises(InputError, match="warm-up is longer"):
        planned(learner=WarmingUp, warm_up=10**9)


def test_changed_settings_are_checked_as_new_ones_are():
    changes = {"hidden": [8], "table_sizes": (4, 3, 4), "activation": "relu", "minutes": 0, "opponent": "odds"}
    original = Settings(envs=4)
    assert original.changed(**changes) == Settings(envs=4, **changes)
    assert original == Settings(envs=4)
    with pytest.raises(InputError, match="from 0 to 1"):
        original.changed(gamma=2)
    with pytest.raises(InputError, match="at least 5 envs"):
        original.changed(table_sizes=(2, 3, 4, 5, 6))
    with pytest.raises(InputError, match="Did you mean 'gamma'"):
        original.changed(gama=1)


@pytest.mark.slow
def test_self_play_learns_to_beat_a_bot_that_it_never_met():
    train(None, Settings(steps=120_000, envs=256, batch_size=1024, curve_against=()), "run", progress=False)
    assert load_policy("run").training["met"] == ["itself"]
    assert twod_agents.evaluate("run", "odds", games=4000).win_share > 0.7


@pytest.mark.curves
def test_a_run_folder_holds_the_checkpoint_policy_record_and_curve(twod):
    out = twod(
        "train", "--players", 3, "--jokers", "reroll,", "cancel", "--seed", 4, *flags(TINY), "--curve-every", 512
    )
    (folder,) = Path("runs").iterdir()
    record = json.loads((folder / "run.json").read_text())
    assert record["steps"] >= 1024 and (record["finished"], record["settings"]["seed"]) == (True, 4)
    assert {"torch", "pytorch-optimizer", "numpy", "twod_env"} <= record["versions"].keys()
    assert load_policy(folder).rules == load_policy(folder / "model.zip").rules == Rules(3, jokers="reroll cancel")

    with (folder / "curve.csv").open() as file:
        curve = [(int(r["steps"]), float(r["win_share"])) for r in csv.DictReader(file) if r["opponent"] == "odds"]
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("win_share/odds")
    assert (
        [steps // 512 for steps, _ in curve] == [0, 1, 2]
        and curve[-1][0] == record["steps"]
        and f"{curve[-1][1]:.3f} against odds" in out
    )
    np.testing.assert_allclose([(event.step, event.value) for event in logged], curve, atol=1e-6)
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_checkpoint_opens_in_stock_maskable_ppo_without_our_packages():
    train(None, Settings(**QUIET), "run", progress=False)
    observations = np.random.default_rng(0).random((50, 60), np.float32)
    np.save("observations.npy", observations)
    script = """
import sys, numpy
sys.modules["twod_env"] = sys.modules["twod_agents"] = None
from sb3_contrib import MaskablePPO
model = MaskablePPO.load("run/model.zip")
print(model.num_timesteps, *model.predict(numpy.load("observations.npy"), deterministic=True)[0])
"""
    policy = load_policy("run")
    assert [*map(int, python("-W", "error::UserWarning", "-c", script).split())] == [
        policy.training["steps"],
        *policy.logits(observations).argmax(1),
    ]


def test_the_checkpoint_of_a_seat_network_predicts_the_runs_moves_too():
    run = train(Rules(3), Settings(**QUIET), "run", progress=False)
    games = some_games(3)
    predicted = MaskablePPO.load("run/model.zip").predict(
        games.observations(), action_masks=games.action_masks(), deterministic=True
    )[0]
    assert run.agent.policy.network == "seats" and np.array_equal(predicted, run.agent.act(games))
    assert np.array_equal(predicted, twod_agents.load("run").act(games)) and len(set(predicted)) > 1


DRAWING = """
import random, numpy, torch
def agent(observations, masks):
    return masks[:, 1] * 1 * (numpy.random.rand(len(masks)) + random.random() + torch.rand(1).item() < 1)
def callback(metrics):
    agent(None, numpy.ones((3, 9)))
"""


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        (Settings, {}),
        (Settings, {"learn_from": "one", "pool_share": 0.5}),
        (Settings, {"opponent": ("random", "drawing.py:agent")}),
        (Sb3Settings, {}),
    ],
)
def test_a_seed_gives_the_same_weights_however_the_run_is_watched(kind, mode):
    Path("drawing.py").write_text(DRAWING)
    watched = {"curve_against": ("drawing.py:agent",), "curve_every": 1, "callback": "drawing.py:callback"}
    for folder, changes in {"a": {}, "b": watched | {"checkpoint_seconds": 0}, "c": {"seed": 1}}.items():
        train(Rules(rounds=2), kind(**QUIET | mode | changes), folder, progress=False)
    assert np.array_equal(weights("a"), weights("b")) and not np.array_equal(weights("a"), weights("c"))


def test_training_leaves_the_callers_random_numbers_alone():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = states()
    train(Rules(rounds=2), Settings(**TINY), "run", progress=False)
    assert states() == before


@pytest.mark.parametrize("players", [2, 8])
def test_the_smallest_rollouts_and_any_variant_train(players):
    rules = Rules(players, 1, halve_banked=True, lock_exit_after_any_joker=True)
    settings = Settings(envs=1, rollout_steps=2, batch_size=2, steps=40, reward="points", curve_against=())
    assert train(rules, settings, "run", progress=False).steps >= 40 and np.isfinite(weights("run")).all()


def test_fixed_opponents_are_met_and_recorded():
    Path("spy.py").write_text("def spy(observations, masks):\n    open('met', 'w').close()\n    return masks[:, 1] * 1")
    train(None, Settings(**QUIET, opponent=("spy.py:spy", "Odds")), "run", progress=False)
    assert Path("met").exists() and load_policy("run").training["met"] == [".../spy.py:spy", "odds"]
    assert json.loads(Path("run/run.json").read_text())["met"] == [f"{Path('spy.py').resolve()}:spy", "odds"]


def test_init_starts_from_a_policy_with_its_shape_and_its_history():
    settings = Settings(**QUIET | {"hidden": Settings.hidden}, init=FIRST_DEMO, opponent="odds", learning_rate=0)
    train(None, settings, "run", progress=False)
    assert np.array_equal(weights("run", "actor"), weights(FIRST_DEMO, "actor"))
    assert load_policy("run").training["met"] == ["itself", "odds"]
    with pytest.raises(InputError, match="Drop --hidden"):
        train(None, settings.changed(hidden=Settings().with_defaults(Rules()).hidden))


def test_a_start_without_a_critic_fits_one_while_the_policy_stands_still():
    def watch(metrics):
        history.append(metrics)
        if len(history) == 5:
            return False

    history = []
    settings = Settings(init="ppo-2p", envs=256, rollout_steps=16, steps=62_000, batch_size=256, curve_against=())
    train(None, settings, "run", progress=False, callback=watch)
    assert np.array_equal(weights("run", "actor"), weights("ppo-2p", "actor"))
    assert history[0]["explained_variance"] < 0 and history[-1]["explained_variance"] > 0.1
    assert load_policy("run").critic == "shares"

    train(None, settings.changed(init="run", steps=1), "again", progress=False, callback=watch)
    assert [each["policy_is_still"] for each in history] == [1] * 5 + [0]
    assert not np.array_equal(weights("again", "actor"), weights("run", "actor"))
    train(None, settings.changed(init="run", steps=1, reward="points"), "points", progress=False)
    assert np.array_equal(weights("points", "actor"), weights("run", "actor"))


@pytest.mark.parametrize(
    ("arguments", "samples"),
    [("", False), ("--sealed-exits", True), ("--sealed-exits --greedy", False), ("--sample", True)],
)
def test_a_policy_that_is_the_opponent_samples_under_sealed_exits(arguments, samples, twod):
    Path("spy.py").write_text(
        "from twod_agents.training import PPO\nclass Spy(PPO):\n    def collect(self):\n"
        "        print('samples:', self.tables[0].opponents[0].samples)\n        return super().collect()"
    )
    opposed = ["--opponent", "ppo-nojokers", "--rounds", 6, "--learner", "spy.py:Spy"]
    assert f"samples: {samples}" in twod("train", *flags(TINY), *opposed, *arguments.split())


def test_the_defaults_fit_the_table_unless_they_are_chosen():
    two, four, sealed = (planned_settings(rules, Settings()) for rules in (Rules(), Rules(4), Rules(sealed_exits=True)))
    assert (two.network, four.network) == ("mlp", "seats") and four.steps < two.steps
    assert planned_settings(Rules(), Settings(opponent="odds")).steps == 0.75 * two.steps
    assert two.final_entropy == 0 < sealed.final_entropy
    chosen = planned_settings(Rules(4, sealed_exits=True), Settings(steps=two.steps, final_entropy=0.0, network="mlp"))
    assert (chosen.steps, chosen.final_entropy, chosen.network) == (two.steps, 0, "mlp")


@pytest.mark.parametrize("fields", [{}, {"minutes": 1}, {"opponent": "odds", "reward": "points"}, {"pool_share": 1}])
def test_equal_settings_make_equal_runs_and_a_runs_own_record_makes_it_again(fields):
    def through_json(settings):
        return Settings.from_dict(json.loads(json.dumps(settings.to_dict())))

    rules = Rules(4, sealed_exits=True)
    run = planned_settings(rules, Settings(**fields))
    assert (
        planned_settings(rules, through_json(Settings(**fields))) == run == planned_settings(rules, through_json(run))
    )


def test_a_policy_file_names_no_folder(tmp_path):
    Path("it's mine").mkdir()
    Path("it's mine/code.py").write_text("import twod_agents\nload = twod_agents.load\ndef log(metrics): pass")
    train(None, Settings(**QUIET), "it's mine/a", progress=False)
    opponents = ("it's mine/a", f"it's mine/code.py:load({str(FIRST_DEMO)!r})")
    named = {"init": "it's mine/a", "curve_against": opponents, "callback": "it's mine/code.py:log", "keep_every": 512}
    train(None, Settings(**QUIET | named, opponent=opponents), "b", progress=False)
    for file in Path("b").rglob("*.safetensors"):
        assert not any(str(each).encode() in file.read_bytes() for each in (tmp_path, ROOT, "mine")), file
    assert load_policy("b").training["starts"] == [".../a"]


@pytest.mark.slow
def test_one_network_trains_at_several_sizes_and_plays_at_all_without_torch(twod):
    seen = set()

    class Counting(PPO):
        def loss(self, batch):
            seen.add(batch.returns.shape[1])
            return super().loss(batch)

    run = train(None, Settings(**QUIET, table_sizes=(8, 3, 5), pool_share=0.5), "run", progress=False, learner=Counting)
    assert seen == {3, 5, 8} and run.finished and run.agent.rules == Rules(3)
    script = """
import sys
sys.modules["torch"] = None
from twod_agents.cli import main
for players in "2345678":
    assert main(["evaluate", "run", "--players", players, "--against", "odds", "--games", "9"]) == 0
"""
    notes = [line for line in python("-c", script).splitlines() if line.startswith("Note")]
    assert [line.split("not for ")[1][0] for line in notes] == list("2467") and "for 3, 5, 8 players" in notes[0]
    assert "4 players" in twod("evaluate", "run", "--against", "ppo-4p", "--games", 9)


@pytest.mark.slow
def test_stock_maskable_ppo_learns_by_self_play(twod):
    settings = {"steps": 60_000, "envs": 256, "batch_size": 512, "curve_games": 1000}
    out = twod("train", "--method", "sb3", "--rounds", 2, *flags(settings), "--curve-against", "random", "--out", "run")
    first, last = (float(line.split()[4]) for line in out.splitlines() if "against random" in line)
    model = MaskablePPO.load("run/model.zip")
    games = some_games()
    predicted = model.predict(games.observations(), action_masks=games.action_masks(), deterministic=True)[0]
    assert last > max(first, 0.7) and np.array_equal(predicted, twod_agents.load("run").act(games))


def test_divergence_is_named_only_when_it_happens(monkeypatch):
    class Reckless(PPO):
        def update(self, *arguments):
            found = super().update(*arguments)
            next(self.network.parameters()).data.fill_(np.inf)
            return found

    with pytest.raises(InputError, match="training diverged"):
        train(None, Settings(**QUIET), "run", progress=False, learner=Reckless)
    monkeypatch.delitem(twod_agents.networks.activations.ACTIVATIONS, "ReLU")
    with pytest.raises(InputError, match=r"^unknown activation"):
        train(None, Settings(**QUIET), "run", progress=False)


def test_a_time_budget_ends_the_run():
    result = train(None, Settings(**QUIET | {"steps": 10**9}, minutes=0.002), "run", progress=False)
    assert result.finished and result.steps < 10**9
    assert train(None, Settings(**QUIET, minutes=60), "short", progress=False).steps < 2048


@pytest.mark.parametrize(("kind", "warm_up"), [(Settings, 3), (Sb3Settings, 1)])
def test_the_learning_rate_falls_and_never_turns_negative(kind, warm_up):
    history = []
    train(None, kind(**QUIET | {"steps": 2560}, learning_rate=0.004), "run", progress=False, callback=history.append)
    before = [0, *(each["steps"] for each in history[:-1])]
    shares = [min(count / warm_up, 1) * (1 - steps / 2560) for count, steps in enumerate(before, 1)]
    assert [each["learning_rate"] / 0.004 for each in history] == pytest.approx(shares) and shares[-1] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 1", "from 2 to 8"),
        ("--steps 0", "steps must be"),
        ("--steps lots", "not a whole number"),
        ("--learning-rate nan", "must be a number"),
        ("--gamma 2", "from 0 to 1"),
        ("--hidden 0,5", "hidden must be"),
        ("--learn-from both", "unknown learn_from"),
        ("--envs 1e12", "GB of memory"),
        ("--rollout-steps 1e9", "GB of memory"),
        ("--opponent ods", "Did you mean 'odds'"),
        ("--opponent odds --pool-share 0.5", "fixed opponent"),
        ("--pool-size 16", "--pool-size can do nothing"),
        ("--pool-every 1 --pool-share 0", "--pool-every can do nothing"),
        ("--opponent odds --learn-from all", "--learn-from can do nothing"),
        ("--network mine.py:Net --hidden 8", "--hidden can do nothing"),
        ("--init odds", "not a trained policy"),
        ("--init ppo-2p --players 3", "trained for 2 players"),
        ("--init ppo-2p --hidden 8", "its own network"),
        ("--init ppo-2p --hidden 64,64", "its own network"),
        ("--init ppo-2p --network seats", "its own network"),
        ("--network seat", "Did you mean 'seats'"),
        ("--network mine.py", "FILE.py:CLASS"),
        ("--table-sizes 3,9", "from 2 to 8"),
        ("--table-sizes 3,4 --network mlp", "needs --network seats"),
        ("--table-sizes 3,4 --players 2", "not among"),
        ("--table-sizes 3,4 --opponent ppo-3p", "trained for 3 players"),
        ("--method sb3 --luck keep", "belongs to --method ppo"),
        ("--method sb3 --envs 3 --rollout-steps 3 --batch-size 4", "last minibatch"),
        ("--hidden 4096,4096 --pool-share 0.5", "limit of 1 GB"),
        ("--device abacus", "cannot use the device"),
        ("--out old", "already holds a run"),
        ("--out old/run.json", "is a file"),
        ("--resume nowhere", "not a run folder"),
        ("--resume old", "not a twod run"),
        ("--resume old --out new", "not allowed with"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    Path("old").mkdir()
    Path("old/run.json").write_text("{}")
    assert message in refused("train", *arguments.split())


def test_a_missing_extra_says_what_to_install(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    assert 'pip install ".[train]"' in refused("train", "--method", "sb3")


@pytest.mark.slow
def test_our_ppo_needs_stable_baselines_only_for_its_model_zip():
    script = f"""
import sys, warnings
from pathlib import Path
from twod_agents.training import Settings, train
def check(metrics):
    assert "stable_baselines3" not in sys.modules and not Path("run/model.zip").exists()
train(None, Settings(**{QUIET}, checkpoint_seconds=0), "run", callback=check)
"""
    python("-c", script)
    assert np.array_equal(weights("run/model.zip"), weights("run"))
