import cProfile
import dataclasses
import io
import json
import pickle
import shutil
import sys
import warnings
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import FIRST_DEMO, FIXTURES, load_policy, played, some_games
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

import twod_agents
from twod_agents.loading.built_in import BOTS, SHIPPED
from twod_agents.loading.parsing import parse
from twod_agents.loading.rules import rules_for
from twod_agents.networks.activations import ACTIVATIONS
from twod_agents.players.bot_kernels import HOLD
from twod_agents.players.bots import Bot
from twod_agents.storage.snapshots import Files
from twod_agents.training import SeatVecEnv
from twod_env import Game, Rules
from twod_env.notes import Note

OWN_AGENTS = """
import numpy as np

class Chooser:
    def __init__(self, rules):
        self.rules = rules
    def choose(self, game):
        return int(1 in game.legal_actions() and game.snapshot()["stakes"][game.to_act] >= 20)

class Actor(Chooser):
    def act(self, games):
        return [self.choose(game) for game in games]

instance = Chooser(None)

def function(observations, masks):
    return (masks[:, 1] & (observations[:, 29] > 19.5 / 51.5)).astype(int)

def cheat(observations, masks): return np.full(len(masks), 5)
def short(observations, masks): return [0]
def floats(observations, masks): return np.zeros(len(masks))
def crash(observations, masks): return 1 / 0
number = 3
"""


def stock_model(**policy_kwargs):
    env = gymnasium.make("twod_env/twod-v0", num_players=3)
    model = MaskablePPO("MlpPolicy", env, policy_kwargs=policy_kwargs, seed=0)
    # A fresh head's logits are so close together that rounding would pick the action.
    model.policy.action_net.weight.data *= 1000
    return model


def rewrite_zip(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()} | {name: content}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


@pytest.mark.parametrize("name", ["mine.py:Chooser", "./mine.py:Actor", "mine.py:instance", "mine_too:function"])
def test_every_form_of_an_own_agent_plays(name):
    Path("mine.py").write_text(OWN_AGENTS)
    Path("mine_too.py").write_text(OWN_AGENTS)
    own, bot = (twod_agents.evaluate(agent, "odds", games=60) for agent in (name, "hold20"))
    assert dataclasses.replace(own, agent="hold20") == bot


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ods", "Did you mean 'odds'"),
        ("Tactitian", "Did you mean 'tactician'"),
        ("", "unknown agent"),
        ("rollout0", "from 1 to 100,000"),
        ("perfect", "needs 2 players and no jokers"),
        ("runs/gone", "no such file or folder"),
        ("gone.zip", "no such file"),
        ("gone.safetensors", "no such file"),
        (".", "not a run folder"),
        ("mine.py", "name the agent inside"),
        ("gone.py:x", "no file gone.py"),
        ("no_such_module:x", "No module named"),
        ("mine.py:Choser", "Did you mean 'Chooser'"),
        ("mine.py:number", "is no agent"),
        ("mine.py:cheat", r"mine.py:cheat gave a bad answer: illegal action 5"),
        ("mine.py:short", "shape"),
        ("mine.py:floats", "integers"),
        ("mine.py:crash", "failed at mine.py:22: ZeroDivisionError"),
        ("ppo-4p", "trained for 4 players, but this game has 2"),
    ],
)
def test_a_bad_agent_gets_one_line(name, message, refused):
    Path("mine.py").write_text(OWN_AGENTS)
    assert message in refused("evaluate", name, "--players", 2, "--jokers", "all", "--games", 10, "--json", "out.json")


def test_names_ignore_case_and_paths_take_a_tilde_and_a_slash(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("runs/a").mkdir(parents=True)
    Path("runs/a/policy.safetensors").write_bytes(FIRST_DEMO.read_bytes())
    assert twod_agents.load(" Odds").name == "odds" and twod_agents.load("HOLD15").name == "hold15"
    assert np.array_equal(
        twod_agents.load("~/runs/a/").act(some_games()), twod_agents.load(FIRST_DEMO).act(some_games())
    )


def test_an_agent_refuses_a_game_with_nobody_to_act_or_other_players():
    with pytest.raises(ValueError, match="dice are due"):
        twod_agents.load("odds").choose(Game())
    with pytest.raises(ValueError, match="trained for 2 players"):
        twod_agents.load(FIRST_DEMO).choose(played("3-5", num_players=3))


def test_a_policy_is_greedy_unless_asked_to_sample():
    games = some_games()
    greedy = twod_agents.load(FIRST_DEMO)
    assert np.array_equal(greedy.act(games), twod_agents.load(FIRST_DEMO, seed=9).act(games))
    sampled = twod_agents.load(greedy, sample=True).act(games)
    assert games.action_masks()[np.arange(len(games)), sampled].all() and (sampled != greedy.act(games)).any()


@pytest.mark.parametrize("activation", [None, *ACTIVATIONS])
def test_a_users_zip_plays_as_stable_baselines_would(activation):
    options = (
        {"activation_fn": getattr(torch.nn, activation), "net_arch": {"pi": [8, 9, 7], "vf": []}} if activation else {}
    )
    model = stock_model(**options)
    games = some_games(3)
    model.save("mine.zip")
    expected, _ = model.predict(games.observations(), action_masks=games.action_masks(), deterministic=True)
    agent = twod_agents.load("mine.zip")
    assert agent.policy.rules == Rules(3) and np.array_equal(agent.act(games), expected)


class OwnPolicy(ActorCriticPolicy):
    pass


def test_zips_that_cannot_be_rebuilt_are_refused(refused):
    stock_model(activation_fn=torch.nn.Softsign).save("odd.zip")
    PPO("MlpPolicy", "CartPole-v1").save("ppo.zip")
    MaskablePPO("MlpPolicy", "CartPole-v1").save("cartpole.zip")
    PPO(OwnPolicy, "CartPole-v1").save("own.zip")
    Path("cut.zip").write_bytes(Path("ppo.zip").read_bytes()[:5000])
    with zipfile.ZipFile("holiday.zip", "w") as archive:
        archive.writestr("beach.jpg", "sand")
    reasons = {
        "odd": "Softsign",
        "ppo": "another environment",
        "own": "only the MlpPolicy",
        "cartpole": "another environment",
        "cut": "truncated",
    }
    for name, reason in (reasons | {"holiday": "not a stable-baselines3"}).items():
        assert reason in refused("evaluate", f"{name}.zip")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_loading_a_zip_runs_none_of_its_code_and_reseeds_nothing(refused):
    model = stock_model()
    model.souvenir = Trap()
    model.save("pickled.zip")
    before = np.random.get_state()[1].copy(), torch.get_rng_state()
    twod_agents.load("pickled.zip")
    assert np.array_equal(np.random.get_state()[1], before[0]) and torch.equal(torch.get_rng_state(), before[1])
    weights = io.BytesIO()
    torch.save({"action_net.weight": Trap()}, weights)
    for content in (weights.getvalue(), pickle.dumps(Trap())):
        rewrite_zip("pickled.zip", "policy.pth", content)
        assert "never run" in refused("evaluate", "pickled.zip")
    assert not Path("sprung").exists()


def test_damaged_and_foreign_policy_files_are_refused(refused):
    data = FIRST_DEMO.read_bytes()
    tensors = safetensors.numpy.load(data)
    with safetensors.safe_open(FIRST_DEMO, "np") as file:
        about = json.loads(file.metadata()["twod"])

    def saved(change=None, **changed):
        return safetensors.numpy.save(tensors | (change or {}), {"twod": json.dumps(about | changed)})

    for content, reason in [
        (b"", "truncated"),
        (data[:-100], "truncated"),
        (safetensors.numpy.save(tensors), "not a twod policy"),
        (saved(version=4), "Upgrade"),
        (saved(observation_version=1), "observations of version 1"),
        (saved(rules={"num_players": 3}), "does not fit"),
        (saved({"actor.0.bias": np.full(128, np.nan, np.float32)}), "not finite"),
    ]:
        Path("bad.safetensors").write_bytes(content)
        assert reason in refused("evaluate", "bad.safetensors")


@pytest.mark.parametrize("name", [name for name in SHIPPED if name.startswith("ppo")])
def test_shipped_agents_are_small_strong_and_met_no_bot(name):
    policy = load_policy(name)
    assert len(policy.to_bytes()) < 1_000_000 and policy.training["met"] == ["itself"]
    floor = {"ppo-2p": 0.80, "ppo-3p": 0.68, "ppo-4p": 0.65, "ppo-nojokers": 0.55}[name]
    assert twod_agents.evaluate(name, "odds", games=6000).win_share > floor


def test_ppo_2p_beats_the_first_demo_policy():
    assert twod_agents.evaluate("ppo-2p", FIRST_DEMO, games=10_000).win_share > 0.515


def test_a_new_bot_takes_one_row(monkeypatch):
    monkeypatch.setitem(BOTS, "timid", lambda request: Bot(request.name, HOLD, 0))
    timid = twod_agents.evaluate("Timid", games=50)
    assert dataclasses.replace(timid, agent="hold0") == twod_agents.evaluate("hold0", games=50)


def test_a_spec_is_not_parsed_again():
    spec = parse('mix("odds", "ppo-3p")')
    with cProfile.Profile() as profile:
        agent = twod_agents.load(spec, rules_for([spec]))
    called = {entry.code for entry in profile.getstats()}
    assert [member.name for member in agent.members] == ["odds", "ppo-3p"]
    assert rules_for.__code__ in called
    assert parse.__code__ not in called


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate a.safetensors --games 9",
        "train --init a.safetensors --opponent a.safetensors --curve-against a.safetensors --envs 8 --steps 9",
        "play --against a.safetensors",
    ],
    ids=lambda arguments: arguments.split()[0],
)
def test_a_command_reads_a_checkpoint_once(arguments, twod, monkeypatch):
    shutil.copy(FIRST_DEMO, "a.safetensors")
    names_read = []
    read = Files.read

    def noting_read(files, path):
        names_read.append(path.name)
        return read(files, path)

    monkeypatch.setattr(Files, "read", noting_read)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    twod(*arguments.split())
    assert names_read.count("a.safetensors") == 1


@pytest.mark.parametrize("scaling", ["observations", "rewards", "wrapper", "0 to 1", "-1 to 1"])
def test_a_zip_that_was_trained_on_scaled_observations_is_refused(scaling, refused, twod):
    if scaling == "wrapper":
        env = gymnasium.wrappers.NormalizeObservation(gymnasium.make("twod_env/twod-v0"))
    elif " to " in scaling:
        low = np.float32(scaling.split()[0])
        env = gymnasium.wrappers.RescaleObservation(gymnasium.make("twod_env/twod-v0"), low, np.float32(1))
    else:
        env = VecNormalize(SeatVecEnv(4), norm_obs=scaling == "observations")
    MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1).learn(8).save("mine.zip")
    if scaling == "rewards":
        assert "mine.zip" in twod("evaluate", "mine.zip", "--games", 5)
    else:
        assert "vec_normalize.normalize_obs" in refused("evaluate", "mine.zip")
        for model in (MaskablePPO.load("mine.zip"), MaskablePPO.load("mine.zip", env=env)):
            with pytest.raises(ValueError, match="scaled observations"):
                twod_agents.load(model)


def test_a_model_plays_as_its_own_predict_whatever_it_was_loaded_with_and_its_options_say():
    env = gymnasium.make("twod_env/twod-v0")
    games = some_games()
    with warnings.catch_warnings(action="ignore"):
        DQN("MlpPolicy", env, buffer_size=99, seed=0).learn(8).save("dqn")
    DQN.load("dqn", env=env).save("again")
    for spelling in (DQN.load("dqn", env=env), "again"):
        assert np.array_equal(twod_agents.load(spelling).act(games), twod_agents.load("dqn").act(games))

    options = {"features_extractor_class": FlattenExtractor, "features_extractor_kwargs": {}, "log_std_init": -1}
    model = PPO("MlpPolicy", env, policy_kwargs=options, seed=0)
    model.policy.action_net.weight.data *= 1000
    model.save("ppo")
    model.policy_kwargs["activation_fn"] = torch.nn.ReLU  # too late to have any effect
    assert np.array_equal(twod_agents.load(model).act(games), twod_agents.load("ppo").act(games))
    model.policy.mlp_extractor.policy_net[3] = torch.nn.ReLU()
    with pytest.raises(ValueError, match="does not play as it does"):
        twod_agents.load(model)


@pytest.mark.parametrize("name", ["ppo_twod", "models/lr0.001", "best.v2"])
def test_a_checkpoint_loads_by_the_name_that_it_was_saved_under(name):
    Path("models").mkdir()
    stock_model().save(name)
    assert twod_agents.load(name).rules == Rules(3)


def test_one_loader_serves_many_checkpoints_and_its_arguments_are_never_run(refused):
    Path("mine.py").write_text("import twod_agents\ndef make(n, *, kind=''): return twod_agents.load(f'{kind}{n}')")
    own = twod_agents.evaluate("mine.py:make(12, kind='hold')", games=50, workers=2)
    assert own.win_share == twod_agents.evaluate("hold12", games=50).win_share
    for call in ("(runs/a)", "(open('sprung', 'w'))", "(1)(2)", "(**{})", "(1) or (2)"):
        assert "must be literals" in refused("evaluate", f"mine.py:make{call}")
    assert "failed at mine.py:2: InputError: unknown agent" in refused("evaluate", "mine.py:make('a:b c')")


def test_a_digest_of_code_takes_in_its_imports_and_the_files_that_it_is_given():
    Path("nets").mkdir()
    files = {"mine.py": "import json, near", "near.py": "from nets import deep", "nets/deep.py": "import mine", "w": ""}
    for name, text in files.items():
        Path(name).write_text(text)
    seen = {parse("mine.py:make('w')").digest()}
    for name, text in (files | {"other.py": ""}).items():
        Path(name).write_text(f"{text}\n")
        seen.add(parse("mine.py:make('w')").digest())
    assert len(seen) == 1 + len(files)


@pytest.mark.filterwarnings("ignore:illegal action")
@pytest.mark.parametrize("kind", [PPO, A2C, DQN, MaskablePPO])
def test_checkpoints_and_live_models_play_as_they_did_in_training(kind):
    small = {"buffer_size": 99} if kind is DQN else {"n_steps": 64}
    model = kind("MlpPolicy", gymnasium.make("twod_env/twod-v0"), seed=0, **small).learn(8)
    games = some_games()
    model.save("mine")
    Path("mine.py").write_text(
        f"from {kind.__module__} import {kind.__name__} as Kind\ndef make(path): return Kind.load(path)"
    )
    seen = torch.from_numpy(games.observations())
    scores = model.q_net(seen) if kind is DQN else model.policy.get_distribution(seen).distribution.logits
    scores = scores.detach().numpy()
    masks = games.action_masks()
    asked = np.where(masks | (kind is not MaskablePPO), scores, -np.inf).argmax(axis=1)
    expected = np.where(masks[np.arange(len(games)), asked], asked, 0)
    assert (expected != asked).any() == (kind is not MaskablePPO)
    sampling = twod_agents.load(model, sample=True)
    drawn = np.mean([sampling.act(games) == 0 for _ in range(30)])
    assert drawn == pytest.approx(sampling.probabilities(games)[:, 0].mean(), abs=0.02)
    for spelling in ("mine", model, "mine.py:make('mine.zip')"):
        assert np.array_equal(twod_agents.load(spelling).act(games), expected)
    assert twod_agents.load(model, sample=True).is_random == (kind is not DQN)
    assert twod_agents.evaluate(model, games=5).agent == kind.__name__


def test_a_policy_file_needs_only_an_actor():
    actor = {name: tensor for name, tensor in safetensors.numpy.load_file(FIRST_DEMO).items() if "actor" in name}
    about = {"format": "twod-policy", "version": 1, "observation_version": 0, "rules": {}}
    about["activation"] = load_policy(FIRST_DEMO).activation
    safetensors.numpy.save_file(actor, "actor.safetensors", {"twod": json.dumps(about)})
    with pytest.warns(Note, match="written by hand and has a square layer.*save_policy"):
        alone, whole = (twod_agents.load(path).act(some_games()) for path in ("actor.safetensors", FIRST_DEMO))
    assert np.array_equal(alone, whole)


@pytest.mark.parametrize("batched", [True, False])
def test_a_model_is_measured_under_the_rules_of_its_environment(batched):
    rules = Rules(3, rounds=2, jokers="cancel", sealed_exits=True)
    env = SeatVecEnv(2, rules=rules) if batched else gymnasium.make("twod_env/twod-v0", rules=rules)
    model = MaskablePPO("MlpPolicy", env)
    model.save("mine")
    for agent in (model, "mine", MaskablePPO.load("mine")):
        found = twod_agents.evaluate(agent, games=3)
        assert (found.rules, found.notes) == (rules, ())


def test_a_model_that_does_not_say_its_rules_gets_a_note_unless_they_are_named():
    with pytest.warns(Note, match="does not say which rules"):
        assert twod_agents.evaluate(FIXTURES / "release-3/stock.zip", games=3).notes
    assert not twod_agents.evaluate(FIXTURES / "release-3/stock.zip", rules=Rules(3), games=3).notes
