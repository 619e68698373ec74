"""Mixtures, and agents that watch."""

import collections
import copy
import io
import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import FIRST_DEMO, QUIET, TINY, flags

import twod_agents
from twod_agents import Mixture, evaluate, load
from twod_agents.play.game import TableGame
from twod_agents.play.seating import Loader, new_game
from twod_agents.training import PPO, Sb3Settings, SeatVecEnv, Settings, train
from twod_env import BatchEnv, Games, InputError, Positions, Rules
from twod_env.core import EXIT
from twod_env.game import states_of

ID = "twod_env/twod-v0"
SPIES = """
import builtins, twod_agents
class Spy:
    def __init__(self, name): self.name, self.bot = name, twod_agents.load(name)
    def act(self, games):
        for key in zip(games.ids.tolist(), games.to_act.tolist()):
            assert builtins.held.setdefault(key, self.name) == self.name
        return self.bot.act(games)
"""


class Member:
    """Plays as a bot, and notes its seats and the games whose end it hears of."""

    def __init__(self, bot="tactician"):
        self.bot = load(bot)
        self.seats = set()
        self.ended = []

    def act(self, games):
        self.seats |= {*zip(games.ids.tolist(), games.to_act.tolist(), strict=True)}
        return self.bot.act(games)

    def game_over(self, positions):
        self.ended += positions.ids.tolist()

    def heard_of_its_own_games_once(self):
        return sorted(self.ended) == sorted({game for game, _ in self.seats})


class Witness:
    """Plays as `tactician`, and checks that its own moves and those that it watches make up whole games."""

    def __init__(self):
        self.bot = load("tactician")
        self.moves = collections.defaultdict(list)
        self.whole = 0

    def act(self, games):
        actions = self.bot.act(games)
        for game, action in zip(games, actions, strict=True):
            moves = self.moves[game.id]
            window = self.window(game)
            # All of earlier windows has come, and nothing of a sealed one.
            assert not any(window and self.window(seen) == window and not own for seen, _, own in moves)
            self.replayed([move for move in moves if not window or self.window(move[0]) != window], game)
            moves.append((game, action, True))
        return actions

    def watch(self, games, actions):
        assert isinstance(games, Games)
        assert not states_of(games)["leaving"].any()
        for game, action in zip(games, actions, strict=True):
            self.moves[game.id].append((game, action, False))

    def game_over(self, positions):
        for game in positions:
            moves = self.moves.pop(game.id)
            if game.is_over:
                self.replayed(moves, game)
                self.whole += 1

    @staticmethod
    def window(game):
        state = states_of(Positions([game]))[0]
        return (
            game.rules.sealed_exits
            and int(state["phase"]) == EXIT
            and (int(state["round_number"]), int(state["rolls"]))
        )

    def replayed(self, moves, last):
        """Each move leads to the position of the next. A throw between them changes no score unless a round ends."""
        if last.rules.sealed_exits:  # Its own answer came before those that were given earlier.
            said = [(self.window(game), game.to_act) for game, *_ in moves if self.window(game)]
            asked = {
                (self.window(game), seat)
                for game, *_ in moves
                for seat, is_in in enumerate(game.snapshot()["in_round"])
                if is_in and self.window(game)
            }
            assert sorted(said) == sorted(asked)
            return
        for (game, action, _), following in zip(
            moves[-3:], [*(move[0] for move in moves[-3:][1:]), last], strict=False
        ):
            reached = Positions([game]).play([action])
            for _ in range(3):
                if following.key() in reached.keys():  # noqa: SIM118
                    break
                reached = reached[reached.dice_due > 0].expand().positions
            assert following.key() in reached.keys()  # noqa: SIM118


def test_a_mixtures_share_is_the_weighted_mean_of_its_members():
    bots = ["random", "hold20", "tactician", "odds"]
    weights = np.array([1, 2, 5, 0])
    shares = [evaluate("odds", bot, games=60_000).win_share for bot in bots]
    match = evaluate("odds", Mixture(bots, weights), games=60_000)
    assert match.win_share == pytest.approx(shares @ weights / 8, abs=0.006)
    assert match == evaluate("odds", 'mix("random", "hold20", "tactician", "odds", weights=[1, 2, 5, 0])', games=60_000)
    terms = {"against": Mixture(["random", Mixture(["ppo-2p", "odds"])]), "games": 4200, "sample": True}
    assert evaluate("odds", **terms) != evaluate("odds", **terms, seed=1)


def test_each_seat_draws_its_own_member_who_hears_only_of_its_own_games():
    rare = Member("odds")
    common = Member()
    evaluate("random", Mixture([rare, common], [1, 3]), Rules(3, rounds=1), games=2000)
    assert not rare.seats & common.seats
    assert len(rare.seats) + len(common.seats) == 4000
    assert len(rare.seats) == pytest.approx(1000, abs=90)
    assert len(rare.ended) == pytest.approx(875, abs=70)
    assert rare.heard_of_its_own_games_once()
    assert common.heard_of_its_own_games_once()


def environment(kind, **options):
    if kind == "SeatVecEnv":
        return SeatVecEnv(4, 0, **options)
    return gymnasium.make_vec(ID, 4, vectorization_mode="sync" if kind == "single" else None, **options)


@pytest.mark.parametrize("kind", ["single", "vector", "SeatVecEnv"])
def test_in_an_environment_members_keep_their_games_and_hear_of_those_that_a_reset_abandons(kind):
    members = [Member(), Member("random")]
    env = environment(kind, opponents=Mixture(members), num_players=3, rounds=1)
    for seed in (0, None, 0):
        env.seed(seed) if kind == "SeatVecEnv" else None
        env.reset() if kind == "SeatVecEnv" else env.reset(seed=seed)
        for _ in range(25):
            env.step(np.zeros(4, int))
    before = [copy.copy(member.seats) for member in members]
    env.reset()
    assert not before[0] & before[1]
    assert min(map(len, before)) > 10
    for member, seats in zip(members, before, strict=True):
        assert sorted(member.ended) == sorted({game for game, _ in seats})


def test_a_seed_gives_the_same_members_in_every_environment_and_in_a_copy():
    def games(env):
        return [env.step(np.ones(env.num_envs, int) * 0)[0].tolist() for _ in range(60)]

    options = {"opponents": 'mix("hold4", "odds", "tactician")', "rounds": 1}
    single = environment("single", **options)
    vector = environment("vector", **options)
    single.reset(seed=[1, 2, 3, 4]), vector.reset(seed=[1, 2, 3, 4])
    assert games(copy.copy(vector)) == games(vector) == games(single)


def test_a_mixture_also_plays_when_it_is_called_by_hand():
    members = [Member("odds"), Member()]
    mixture = Mixture(members, [1, 3])
    env = BatchEnv(500, seed=0, rounds=1)
    env.reset()
    for _ in range(4):
        env.step(mixture.act(env.games))
    assert not members[0].seats & members[1].seats
    assert len(members[1].seats) / len(members[0].seats) == pytest.approx(3, abs=0.7)
    games = env.games
    mixture.game_over(games)
    assert set(members[0].ended) == {game for game, _ in members[0].seats} & set(games.ids)
    one, same, other = (load('mix("hold0", "hold99")', seed=seed).act(games) for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_a_mixture_takes_the_rules_and_the_options_of_its_members(twod):
    assert evaluate("odds", Mixture(["odds", "ppo-3p"]), games=3).rules == Rules(3)
    assert evaluate(Mixture(["odds", "ppo-2p"]), games=3, sample=True).sampled
    asked = []
    bad = Mixture(["odds", lambda _, masks: asked.append(len(masks)) or [None] * len(masks)])
    assert evaluate("odds", bad, Rules(3), games=20, illegal="pass").opponent_illegal_answers == sum(asked) > 0
    spelling = 'mix("odds", "hold9", weights=[2, 0.5])'
    assert str(Mixture(["odds", "hold9"], (2, 0.5))) == spelling
    out = twod("evaluate", spelling, f"a={spelling}", "--against", spelling, "--games", 40, "--replays", "kept")
    names = {name for file in Path("kept").iterdir() for name in json.loads(file.read_text())["names"]}
    assert spelling in out
    assert names == {"odds", "hold9"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('"odds", "random", weights=[1, -1]', "cannot be negative"),
        ('"odds", "random", weights=[1, 1e999]', "finite"),
        ('"odds", "random", weights=[1, "2"]', "finite numbers"),
        ('"odds", "random", weights=[0, 0]', "all be 0"),
        ('"odds", "random", weights=[1]', "as many weights"),
        ('"odds", weight=[1]', "Did you mean 'weights'"),
        ("", "at least one member"),
        ("odds, random", "in quotes"),
        ('["odds"], [1]', "names in quotes"),
        ('"odds", "ods"', "Did you mean 'odds'"),
        ('"odds", "ppo-2p"', "ppo-2p was trained for 2 players"),
    ],
)
def test_a_bad_mixture_gets_one_line(arguments, message, refused):
    assert message in refused("evaluate", f"mix({arguments})", "--players", 3)
    assert message in refused("train", "--opponent", f"mix({arguments})", "--players", 3)


def test_what_cannot_be_done_with_a_mixture_is_refused_with_the_reason(refused):
    for agents, weights, message in (("odds", None, "must be a list"), (["odds"], [np.nan], "finite")):
        with pytest.raises(InputError, match=message):
            Mixture(agents, weights)
    with pytest.raises(InputError, match="names or paths"):
        Settings(opponent=Mixture([Member()]))
    assert "--exploit" in refused("evaluate", 'mix("odds", "hold9")', "--exact", "--jokers", "none")
    with pytest.raises(InputError, match=r"cannot exploit Witness, a member of mix.*has watch\(\)"):
        twod_agents.local_best_response(Mixture(["odds", Witness()]))
    with pytest.raises(InputError, match=r"has watch\(\)"):
        twod_agents.best_response(Witness())


@pytest.mark.parametrize("kind", [Settings, Sb3Settings])
def test_several_opponents_get_equal_shares_of_the_games_however_long_those_are(kind, monkeypatch):
    held = {}
    monkeypatch.setattr("builtins.held", held, raising=False)
    Path("spy.py").write_text(SPIES)
    names = ('spy.py:Spy("hold0")', 'spy.py:Spy("hold999")')
    train(Rules(rounds=1), kind(**QUIET | {"steps": 6000}, opponent=names), "run", progress=False)
    assert len(held) > 800
    assert [*held.values()].count("hold0") / len(held) == pytest.approx(0.5, abs=0.05)


def test_a_past_self_plays_its_game_to_the_end_and_gets_its_share_of_the_games():
    met = {}

    class Noting(PPO):
        def collect(self):
            (table,) = self.tables
            for game, holders in zip(table.games(table.all).ids, table.holders.by_seat, strict=True):
                rival = table.holders.agents[holders.max()].policy if holders.max() >= 0 else None
                assert met.setdefault(game, rival) is rival
            met["most"] = max(met.get("most", 0), len(table.holders.agents))
            return super().collect()

    small = QUIET | {"steps": 14_000, "envs": 256, "rollout_steps": 2, "batch_size": 512, "optimizer": "adam"}
    train(Rules(rounds=1), Settings(**small, pool_share=0.3, pool_every=1, pool_size=2), learner=Noting, progress=False)
    assert 2 < met.pop("most") < 30
    assert np.mean([rival is not None for rival in met.values()]) == pytest.approx(0.3, abs=0.045)


def test_a_run_records_a_mixture_and_a_saved_file_runs_none_of_its_code_unasked(twod, refused, monkeypatch):
    Path("mine.py").write_text("def stay(seen, masks): return masks[:, 0] * 0")
    Path("a.safetensors").write_bytes(FIRST_DEMO.read_bytes())
    mixture = Mixture(["mine.py:stay", "a.safetensors"], [3, 1])
    run = train(settings=Settings(**QUIET, opponent=mixture), out="run", progress=False)
    record = json.loads(Path("run/run.json").read_text())
    assert record["settings"]["opponent"] == [str(mixture)]
    assert len(record["met"]) == 2
    assert str(Path.cwd()) not in json.dumps(run.agent.policy.training)
    assert "uses Python code" in refused("train", "--resume", "run", "--steps", 2000)
    Path("a.safetensors").write_bytes(Path("run/policy.safetensors").read_bytes())
    assert "has changed" in refused("train", "--resume", "run", "--steps", 2000, "--trust-code")
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\nquit\n"))
    twod("play", "--against", mixture, "--save", "game.json")
    assert "against Python code" in refused("play", "--resume", "game.json")


@pytest.mark.slow
def test_a_sweep_trains_and_measures_against_a_mixture(twod):
    mixture = 'mix("odds", "random", weights=[2, 1])'
    arguments = ("--opponent", mixture, "--against", mixture, "--seeds", 0, "--games", 20, "--workers", 1)
    printed = twod("sweep", *arguments, "--out", "out", "--rounds", 1, *flags(TINY))
    assert "?" not in printed  # It stands for a control character, and these names have none.
    assert [row["opponent"] for row in json.loads(Path("out/sweep.json").read_text())["results"]] == [mixture]


@pytest.mark.parametrize("sealed", [False, True])
def test_a_watcher_is_told_every_other_move_in_an_evaluation_and_changes_no_game(sealed):
    rules = Rules(3, rounds=2, sealed_exits=sealed)
    witness = Witness()
    rivals = Mixture(["tactician", "random", Member()])
    watched = evaluate(witness, rivals, rules, games=12)
    assert witness.whole == 12
    assert watched.mean_score == evaluate(Member(), rivals, rules, games=12).mean_score


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("kind", ["single", "vector", "SeatVecEnv"])
def test_a_watcher_is_told_every_other_move_in_an_environment(kind, sealed):
    witness = Witness()
    env = environment(
        kind, opponents=[Mixture([witness, "odds"]), "tactician"], num_players=3, rounds=1, sealed_exits=sealed
    )
    for _ in range(2):
        env.reset() if kind == "SeatVecEnv" else env.reset(seed=3)
        for turn in range(20):
            masks = np.array(env.call("action_masks") if kind == "single" else env.action_masks())
            env.step(masks[:, 1] * int(turn % 3 == 2))
    assert witness.whole > 5
    assert len(witness.moves) <= 4


@pytest.mark.parametrize("sealed", [False, True])
def test_a_watcher_is_told_the_learners_moves_in_training(sealed, monkeypatch):
    witness = Witness()
    monkeypatch.setattr("builtins.witness", witness, raising=False)
    settings = Settings(**QUIET | {"envs": 8, "steps": 100}, opponent="builtins:witness")
    train(Rules(rounds=1, sealed_exits=sealed), settings, progress=False)
    assert witness.whole > 10


def test_a_watcher_in_two_seats_hears_each_move_once_and_so_does_one_in_a_wrapped_mixture():
    class Counter(Member):
        watched = made = 0

        def act(self, games):
            self.made += len(games)
            return super().act(games)

        def watch(self, games, actions):
            self.watched += len(games)

    both = Counter()
    other = Counter()
    twod_agents.play_lineup([both, both, other], games=20)
    assert both.watched == both.made + other.made
    assert other.watched == both.made

    class Wrapper:
        def __init__(self, rules):
            inner = load(Mixture([witness, "odds"]), rules)
            self.act = inner.act
            self.watch = inner.watch
            self.game_over = inner.game_over

    witness = Witness()
    evaluate(Wrapper, "tactician", Rules(3, rounds=1), games=20)
    assert witness.whole > 4
    assert not witness.moves


def test_a_watcher_at_the_table_is_told_anew_once_a_move_is_taken_back(monkeypatch):
    witness = Witness()
    monkeypatch.setattr("builtins.witness", witness, raising=False)
    seating = new_game(["Ana"], ["builtins:witness"], 0, {"rounds": 1, "jokers": ()}, 0, Loader())
    table = TableGame(seating, 0, load("champion"), real_dice=True)
    table.enter("2-4"), table.advance(), table.enter("0:bank"), table.undo()
    table.enter("0:pass"), table.enter("1-2"), table.enter("0:bank"), table.advance()
    heard = [[action for _, action, own in moves if not own] for moves in witness.moves.values()]
    assert heard == [[0, 1]]
