"""The game and the networks in JAX. A test that starts JAX has the mark `jax`, and runs in a process of its own."""

import collections
import functools
import itertools
import random
import runpy
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, lively_positions, load_policy, position, python, some_games
from scipy import stats

import twod_agents
import twod_env
from twod_agents.networks.activations import ACTIVATIONS
from twod_agents.networks.agreement import agree
from twod_env import JOKERS, Game, InputError, Positions, Rules
from twod_env.core import BANK, CAP, PASS, THROWS, VARIANTS
from twod_env.game import hide_sealed_answers, states_of

BATCH = 2048  # One size for all, since each other size would be compiled anew.
SHIPPED = ROOT / "agents/pretrained"


@pytest.mark.slow
def test_all_that_starts_jax():
    files = (__file__, ROOT / "tests/project/test_examples.py")
    quick = "--xla_backend_optimization_level=0 --xla_cpu_use_fusion_emitters=false"  # to compile, if not to run
    arguments = ("-m", "jax and not heavy", "-q", "-p", "no:cacheprovider", *files)
    assert " passed" in python("-m", "pytest", *arguments, XLA_FLAGS=quick)


def random_rules(seed, players, **fields):
    chooser = random.Random(seed)
    variants = {name: chooser.random() < 0.5 for name in VARIANTS}
    return Rules(players, chooser.randint(2, 5), **{"jokers": chooser.sample(JOKERS, 4)} | variants | fields)


# Between them, the first two have each variant on and off with all jokers, those added later too.
DUEL = random_rules(1, 2, jokers=JOKERS, sealed_exits=False, lock_exit_after_any_joker=False)
TRIO = Rules(3, 3, **{name: not getattr(DUEL, name) for name in VARIANTS})
OTHER_RULES = [pytest.param(random_rules(seed, 2 + seed % 7), marks=pytest.mark.heavy) for seed in range(1, 29)]
REWARDS = {DUEL: "points", TRIO: "win"}


@functools.cache
def env_of(rules):
    return twod_env.jax.make(rules, reward=REWARDS.get(rules, "win"))


def batched(method, positions, *arguments):
    """The method's states after each of the positions, from one compiled batch."""
    rows = np.arange(BATCH) % len(positions)
    states = method.__self__.from_positions(Positions(positions)[rows])
    after = jax.vmap(method)(states, *(np.asarray(argument)[rows] for argument in arguments))
    return jax.tree.map(lambda field: np.asarray(field)[: len(positions)], after)


@functools.cache
def lively(rules):
    """Positions of games in which jokers pile up."""
    games = (game for seed in itertools.count() for game in lively_positions(rules, seed))
    return Positions(itertools.islice(games, 2 * BATCH))


def assert_same(states, expected, before):
    """`states` are the engine's positions `expected`, and pay for the way from `before`."""
    env = env_of(expected.rules)
    records = states_of(expected)
    masks = expected.action_masks()
    actual = env.to_positions(states)
    assert actual.keys() == expected.keys()
    for field in ("rolls", "rerolls", "legal", "armed_before", "armed_after", "banked", "roller"):
        assert np.array_equal(states_of(actual)[field], records[field]), field
    assert np.array_equal(states.current_player, np.where(expected.to_act < 0, records["roller"], expected.to_act))
    assert np.allclose(states.observation, expected.observations(states.current_player), rtol=0, atol=3e-7)
    masks[:, PASS] = True
    assert np.array_equal(states.legal_action_mask, masks)
    assert np.array_equal(states.terminated, expected.is_over)
    won = (
        np.nan_to_num((env.num_players * expected.win_shares() - 1) / (env.num_players - 1)) * ~before.is_over[:, None]
    )
    points = (records["scores"] - states_of(before)["scores"])[:, : env.num_players]
    assert np.allclose(states.rewards, points if REWARDS.get(env.rules) == "points" else won)


def assert_every_move_is_the_engines(positions):
    env = env_of(positions.rules)
    children = positions.expand()
    nth = np.arange(len(children.parents)) - np.searchsorted(children.parents, children.parents)
    outcomes = nth + 21 * (positions.dice_due[children.parents] == 1)
    for method, moves, chosen in (
        (env.decide, children.actions, children.actions >= 0),
        (env.throw, outcomes, children.actions < 0),
    ):
        for rows in np.array_split(np.flatnonzero(chosen), chosen.sum() // BATCH + 1):
            before = positions[children.parents[rows]]
            after = batched(method, before, moves[rows])
            assert_same(after, children.positions[rows], before)
            assert not after.illegal_actions.any()


@pytest.mark.jax
@pytest.mark.parametrize("rules", [DUEL, TRIO, random_rules(0, 8), *OTHER_RULES], ids=str)
def test_every_move_of_lively_games_is_the_engines(rules):
    assert_every_move_is_the_engines(lively(rules))


@pytest.mark.jax
@pytest.mark.parametrize("rules", [DUEL, TRIO, *OTHER_RULES], ids=str)
def test_a_step_is_a_decision_and_then_throws_until_the_next(rules):
    before = lively(rules)[:BATCH]
    env = env_of(rules)
    going = before[before.to_act >= 0]
    keys = jax.random.split(jax.random.PRNGKey(0), BATCH)
    actions = (np.random.default_rng(0).random((len(going), rules.num_actions)) * going.action_masks()).argmax(1)
    after = batched(env.step, going, actions, keys)
    actual = env.to_positions(after)
    frontier = going.play(actions)
    origins = np.arange(len(going))
    assert ((actual.to_act >= 0) | actual.is_over).all()
    assert_same(after, actual, going)
    # The engine must get to each of these games by three throws or fewer.
    wanted = actual.keys()
    reached = set()
    for _ in range(3):
        keys = enumerate(frontier.keys())
        reached |= {origins[row] for row, key in keys if key == wanted[origins[row]]}
        left = np.flatnonzero((frontier.dice_due > 0) & ~np.isin(origins, [*reached]))
        children = frontier[left].expand()
        frontier = children.positions
        origins = origins[left][children.parents]
    reached |= {origin for origin, key in zip(origins, frontier.keys(), strict=True) if key == wanted[origin]}
    assert len(reached) == len(going)


@pytest.mark.jax
def test_the_dice_are_fair_and_independent_even_from_neighbouring_seeds():
    # Every odd sum busts. Otherwise the stakes tell the roll, and after a bust they tell the next round's first.
    snapshot = {"phase": "exit", "to_act": 1, "odds_seen": [3, 5, 7, 9, 11], "rolls": 5}
    game = position(rules=DUEL.to_dict(), **snapshot)
    env = env_of(DUEL)
    children = Positions([game]).play([PASS]).expand()
    chances = collections.Counter()
    for child, chance in zip(children.positions, children.probabilities, strict=True):
        if not child.dice_due:
            chances[child.key()] += chance
            continue
        grandchildren = Positions([child]).expand()
        for key, next_chance in zip(grandchildren.positions.keys(), grandchildren.probabilities, strict=True):
            chances[key] += chance * next_chance
    keys = [np.stack([np.zeros(BATCH), k * BATCH + np.arange(BATCH)], 1).astype(np.uint32) for k in range(20)]
    games = Positions([game] * BATCH)
    after = [env.to_positions(batched(env.step, games, np.full(BATCH, PASS), each)) for each in keys]
    counts = collections.Counter(key for each in after for key in each.keys())  # noqa: SIM118
    observed = [counts[key] for key in chances]
    expected = [20 * BATCH * chance for chance in chances.values()]
    assert len(chances) > 20
    assert stats.chisquare(observed, expected).pvalue > 0.001


@pytest.mark.jax
def test_the_chances_are_the_engines():
    positions = lively(DUEL)[:BATCH]
    expected = np.zeros((3, 27))
    expected[2, :21], expected[1, 21:] = ([chance for _, chance in THROWS[dice]] for dice in (2, 1))
    assert np.allclose(batched(env_of(DUEL).chances, positions), expected[positions.dice_due])


@pytest.mark.jax
def test_stakes_and_the_multiplier_stop_at_the_cap_and_scores_at_their_limit():
    holding = {0: "triple triple double halve", 1: "double triple"}
    rules = DUEL.to_dict()
    rolled = {"phase": "after_roll", "to_act": 0, "dice": [6, 6]}
    games = [
        position(holding, rules, stakes=[stake, 7], scores=[100, 0], **fields)
        for stake in (5, CAP // 2, CAP - 1, CAP)
        for fields in ({}, *(rolled | {"multiplier": each} for each in (3**16, 3**17, 3**18, CAP)))
    ]
    positions = Positions(games)
    for _ in range(4):
        assert_every_move_is_the_engines(Positions([*positions, *games]))
        positions = positions.expand().positions[::3]
    most = 2**31 - 1 - CAP
    rich = position(rules=rules, phase="exit", to_act=0, scores=[most - 5, 0], stakes=[CAP, CAP])
    after = batched(env_of(DUEL).decide, [rich], [BANK])
    assert after.position.scores.tolist() == [[most, 0]]
    assert after.rewards.tolist() == [[5, 0]]
    with pytest.raises(InputError, match="score for game 0"):
        env_of(DUEL).from_positions(Positions([rich]).play([BANK]))


@pytest.mark.jax
def test_an_illegal_action_plays_pass_and_is_counted():
    env = env_of(TRIO)
    games = lively(TRIO)[:BATCH]
    games = games[games.to_act >= 0]
    actions = np.random.default_rng(0).integers(-3, env.num_actions + 3, len(games))
    legal = (games.action_masks() & (np.arange(env.num_actions) == actions[:, None])).any(1)
    after = batched(env.decide, games, actions)
    assert_same(after, games.play(np.where(legal, actions, PASS)), games)
    assert np.array_equal(after.illegal_actions, ~legal)


@pytest.mark.jax
def test_a_move_that_is_not_due_changes_nothing():
    env = env_of(TRIO)
    positions = lively(TRIO)[:BATCH]
    over, due, asked = (positions[rows] for rows in (positions.is_over, positions.dice_due > 0, positions.to_act >= 0))
    keys = jax.random.split(jax.random.PRNGKey(0), BATCH)
    outcomes = np.where(due.dice_due == 2, 21, 20)
    for method, before, arguments, counted in (
        (env.step, over, (np.full(BATCH, BANK), keys), 0),
        (env.throw, over, (np.full(BATCH, 3),), 0),
        (env.throw, asked, (np.full(BATCH, 3),), 0),
        (env.decide, due, (np.full(BATCH, PASS),), 0),
        (env.decide, due, (np.full(BATCH, BANK),), 1),
        (env.throw, due, (outcomes,), 1),
        (env.throw, due, (np.full(BATCH, 27),), 1),
    ):
        after = batched(method, before, *arguments)
        assert_same(after, before, before)
        assert (after.illegal_actions == counted).all()
        assert not after.rewards.any()


@pytest.mark.jax
@pytest.mark.parametrize("flag", ["terminated", "truncated"])
@pytest.mark.parametrize("rules", [DUEL, TRIO], ids=str)
def test_a_game_that_is_marked_as_stopped_stays_as_it_is_and_pays_nothing(rules, flag):
    env = env_of(rules)
    states = jax.device_get(env.from_positions(lively(rules)[:BATCH]))
    stopped = states.replace(**{flag: np.ones(BATCH, bool)})
    just_paid = stopped.replace(rewards=np.ones_like(states.rewards))
    moves = np.arange(BATCH) % 27  # legal ones and illegal ones
    keys = np.asarray(jax.random.split(jax.random.PRNGKey(0), BATCH))
    for method, arguments in ((env.step, (moves, keys)), (env.decide, (moves,)), (env.throw, (moves,))):
        after = jax.vmap(method)(just_paid, *arguments)
        assert jax.tree.all(jax.tree.map(np.array_equal, after, stopped))
    assert not jax.vmap(env.chances)(stopped).any()


@pytest.mark.jax
def test_environments_with_equal_rules_share_their_compiled_code():
    traced = []

    @functools.partial(jax.jit, static_argnums=0)
    def trace(env):
        traced.append(env)

    make = twod_env.jax.make
    different = [make(rounds=2), make(rounds=3), make(rounds=2, reward="points")]
    for env in (*different, make(Rules(rounds=2), history=0), make(rounds=2, jokers=JOKERS[::-1])):
        trace(env)
    assert [id(env) for env in traced] == [id(env) for env in different]

    class Limited(twod_env.jax.Env):
        def __init__(self, limit):
            super().__init__(Rules(), "win")
            self.limit = limit

    assert Limited(5) != Limited(6)


@pytest.mark.jax
def test_fields_and_arguments_have_pgxs_names():
    env = env_of(TRIO)
    positions = lively(TRIO)[:BATCH]
    after = batched(env.decide, positions, np.full(BATCH, PASS))
    assert (env.id, env.version, after.env_id) == ("twod", "v0", "twod")
    assert np.array_equal(after._step_count, positions.to_act >= 0)
    assert after.replace(_step_count=7).step_count == 7

    state = jax.tree.map(lambda field: field[0], after)
    other_seat = (state.current_player + 1) % 3
    expected = env.to_positions(after)[:1].observations([other_seat])[0]
    assert np.allclose(env.observe(state=state, player_id=other_seat), expected)
    assert np.allclose(env.observe(state, player=other_seat), expected)


@pytest.mark.jax
def test_each_seat_sees_what_the_engine_shows_it_and_no_sealed_answer():
    env = env_of(TRIO)
    positions = lively(TRIO)[:BATCH]
    hidden = hide_sealed_answers(positions)
    seats = np.arange(BATCH) % 3
    assert hidden.keys() != positions.keys()
    assert np.allclose(batched(env.observe, positions, seats), hidden.observations(seats), rtol=0, atol=3e-7)
    assert np.isnan(batched(env.observe, positions[:2], [-1, 3])).all()


@pytest.mark.jax
def test_it_runs_in_a_scan_under_pgxs_auto_reset():
    from pgx.experimental import act_randomly, auto_reset

    env = twod_env.jax.make(rounds=1, jokers="none")

    def advance(states, key):
        actions = act_randomly(key, states.legal_action_mask)
        states = jax.vmap(auto_reset(env.step, env.init))(states, actions, jax.random.split(key, 256))
        return states, states

    with jax.enable_x64():  # The types must not change from step to step, whatever the default is.
        first = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 256))
        last, path = jax.device_get(jax.lax.scan(advance, first, jax.random.split(jax.random.key(1), 40)))
    openings = set(Positions([Game(env.rules)]).expand().positions.keys())
    assert set(env.to_positions(first).keys()) == openings
    assert path.terminated.sum() > 1000
    assert not path.illegal_actions.any()
    assert not path.rewards[~path.terminated].any()
    assert np.unique(path.rewards[path.terminated], axis=0).tolist() == [[-1, 1], [0, 0], [1, -1]]
    assert set(env.to_positions(last)[last.terminated].keys()) <= openings


@pytest.mark.jax
def test_bad_input_is_refused_while_jax_traces():
    env = env_of(DUEL)
    states = env.from_positions([Game(DUEL)] * 2)
    state = jax.tree.map(lambda field: np.asarray(field)[0], states)
    keys = jax.random.split(jax.random.key(0), 3)
    weights, forward = twod_agents.jax_network("mlp", hidden=4)
    _, seats_forward = twod_agents.jax_network("seats", hidden=4)
    two_networks = {name: np.stack([array, array]) for name, array in weights.items()}
    for call, message in (
        (lambda: twod_env.jax.make(num_players=9), "number of players"),
        (lambda: twod_env.jax.make(reward="point"), "Did you mean 'points'"),
        (lambda: twod_env.jax.make(round=3), "Did you mean 'rounds'"),
        (lambda: twod_env.jax.make(history=4), "history=4, since its state holds .* no past moves"),
        (lambda: twod_env.jax.make(history=-1), "history must be a whole number"),
        (lambda: env.step(state, 0), "need a key"),
        (lambda: env.init(keys), r"batch of the shape \(3,\)"),
        (lambda: env.from_positions([Game(TRIO)]), "these positions have 3 players"),
        (lambda: env.to_positions(state), "batch"),
        (lambda: env.decide(states, np.zeros(2, int)), r"shape \(2,\): use jax.vmap"),
        (lambda: env.decide(state, 1.0), "one integer"),
        (lambda: env_of(TRIO).decide(state, 1), "3 players"),
        (lambda: twod_agents.jax_policy("odds"), "no policy"),
        (lambda: twod_agents.jax_policy("champion-2p"), "no policy"),
        (lambda: twod_agents.jax_policy("ppo-4p")(states.observation), r"shape \(\.\.\., 96\), not \(2, 60\)"),
        (lambda: twod_agents.jax_network("seats", hidden=()), "hidden"),
        (lambda: twod_agents.jax_network("mlp", seed=keys), "one key"),
        (lambda: twod_agents.jax_network("mlp", seed=jax.random.key_data(keys)), "one key"),
        (lambda: jax.vmap(lambda seed: twod_agents.jax_network("mlp", seed=seed)[0])(np.arange(2)), "must be a key"),
        (lambda: forward(weights, np.zeros((60, 2))), r"shape \(\.\.\., 60\), not \(60, 2\)"),
        (lambda: forward(weights, 1.0), r"not \(\)"),
        (lambda: forward(two_networks, states.observation), r"\(60, 4\), not \(2, 60, 4\).*vmap"),
        (lambda: seats_forward(weights, states.observation), "another network"),
    ):
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.jax
@pytest.mark.parametrize(("name", "players"), [("ppo-2p", 2), ("champion-many", 5)])
def test_a_shipped_policy_gives_in_jax_what_it_gives_in_numpy(name, players):
    policy = load_policy(name)
    observations = some_games(players).observations()
    logits, values = jax.vmap(twod_agents.jax_policy(name))(observations.reshape(100, 3, -1))
    assert agree(np.reshape(logits, (300, -1)), policy.logits(observations))
    if name == "ppo-2p":
        assert values is None
    else:
        assert agree(np.reshape(values, (300, -1)), policy.values(observations))


@pytest.mark.jax
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_network_from_jax_plays_from_its_file_as_it_did(activation):
    (weights, forward) = twod_agents.jax_network("mlp", hidden=(8, 8))
    observations = some_games().observations()
    twod_agents.save_policy(weights, "a.safetensors", activation=activation)
    policy = load_policy("a.safetensors")
    (logits, values) = twod_agents.jax_policy("a.safetensors")(observations)
    assert agree(logits, policy.logits(observations))
    assert agree(values, policy.values(observations))
    if activation == "ReLU":
        assert agree(jax.jit(forward)(weights, observations)[0], logits)


@pytest.mark.jax
@pytest.mark.parametrize("network", ["mlp", "seats"])
def test_a_network_takes_any_leading_axes(network):
    weights, forward = twod_agents.jax_network(network, Rules(3), hidden=8)
    forward = jax.jit(forward)
    rows = some_games(3).observations()[:6]
    outputs = forward(weights, rows)
    in_a_grid = forward(weights, rows.reshape(2, 3, -1))
    alone = forward(weights, rows[4])
    for output, output_in_grid, output_alone in zip(outputs, in_a_grid, alone, strict=True):
        output = np.asarray(output)
        np.testing.assert_allclose(output_in_grid, output.reshape(2, 3, *output.shape[1:]), atol=1e-6, strict=True)
        np.testing.assert_allclose(output_alone, output[4], atol=1e-6, strict=True)


@pytest.mark.jax
def test_networks_are_made_from_keys_under_vmap():
    def weights_of(seed):
        weights, _ = twod_agents.jax_network("mlp", hidden=(60, 60), seed=seed)
        return weights

    by_seed = jax.device_get(jax.jit(jax.vmap(weights_of))(jax.vmap(jax.random.key)(np.arange(2))))
    first_layers = by_seed["actor.0.weight"]
    assert np.allclose(first_layers[1], weights_of(jax.random.PRNGKey(1))["actor.0.weight"], atol=1e-6)
    assert not np.allclose(first_layers[0], first_layers[1])
    assert not np.allclose(first_layers, by_seed["actor.1.weight"])
    assert first_layers.std() == pytest.approx(float(weights_of(0)["actor.0.weight"].std()), rel=0.05)
    assert twod_agents.jax_network("mlp", seed=1)[1] is twod_agents.jax_network("mlp", seed=2)[1]


@pytest.mark.jax
def test_against_an_opponent_the_ppo_example_plays_each_seats_own_action_and_returns_the_learners_share():
    example = runpy.run_path(str(ROOT / "examples/jax_ppo.py"))
    env = example["env"]
    games = example["NUM_GAMES"]

    def always(action, observations):
        return jax.numpy.zeros((*observations.shape[:-1], env.num_actions)).at[..., action].set(100)

    def learner(_weights, observations):
        return always(BANK, observations), np.zeros((games, 4)), np.zeros((games, 4, 27))

    def opponent(observation):
        return always(PASS, observation), None

    # The last round, in which any odd sum busts. Whoever banks wins, unless all do.
    snapshot = {"phase": "exit", "to_act": 0, "round": 4, "odds_seen": [3, 5, 7, 9, 11], "rolls": 6, "stakes": [8] * 4}
    states = env.from_positions([position(rules=env.rules.to_dict(), **snapshot)] * games)
    collect = jax.jit(functools.partial(example["collect"], learner, opponent, None))
    _, rollout, targets = jax.device_get(collect(states, jax.random.key(0)))

    learner_seats = np.arange(games) % 4
    assert np.array_equal(rollout.learner_acts[:4], np.arange(4)[:, None] == learner_seats)
    assert rollout.done.any(axis=0).mean() > 0.7
    assert np.array_equal(rollout.win_shares[rollout.done].argmax(axis=1), rollout.observer[rollout.done])
    assert (targets.returns[rollout.done] == [1, 0, 0, 0]).all()
    assert targets.advantage[:4][rollout.learner_acts[:4]].min() >= 0


@pytest.mark.jax
@pytest.mark.parametrize("critic", [None, "rewards", "points"])
def test_the_mctx_example_refuses_a_critic_that_gives_no_win_shares(critic):
    search_class = runpy.run_path(str(ROOT / "examples/mctx_search.py"))["Search"]
    weights, _ = twod_agents.jax_network("mlp", hidden=4)
    twod_agents.save_policy(weights, "a.safetensors", activation="ReLU", critic=critic)
    with pytest.raises(ValueError, match="no critic of win shares"):
        search_class("a.safetensors")


def test_a_dict_of_arrays_is_saved_as_the_policy_that_it_came_from():
    arrays = safetensors.numpy.load_file(SHIPPED / "champion-many.safetensors")
    games = some_games(4)
    arrays = {name: np.asfortranarray(array, np.float64) for name, array in arrays.items()}
    twod_agents.save_policy(arrays, "a.safetensors", Rules(4), network="seats")
    saved = twod_agents.load("a.safetensors")
    shipped = twod_agents.load("champion-many")
    assert np.array_equal(saved.act(games), shipped.act(games))
    assert np.array_equal(saved.values(games), shipped.values(games))
    twod_agents.save_policy(arrays, "a.safetensors", Rules(4), network="seats", critic=None)
    assert not hasattr(twod_agents.load("a.safetensors"), "values")


@pytest.mark.parametrize(
    ("changes", "keywords", "message"),
    [
        ({"actor.0.weight": np.zeros((9, 60))}, {}, "does not fit"),
        ({"actor.0.bias": np.full(9, np.nan)}, {}, "not finite"),
        ({"actor.0.bias": "nine"}, {}, "must hold arrays"),
        ({"actor.1.weight": np.zeros((9, 9))}, {}, "no place for 'actor.1.weight'"),
        ({"head.0.weight": np.zeros((9, 9)), "head.0.bias": np.zeros(9)}, {}, "no place for 'head.0.bias'"),
        ({"params": {"Dense_0": {}}}, {}, "no place for 'params'"),
        ({3: 4}, {}, "must hold arrays"),
        ({}, {"network": "seats"}, "hidden layers are missing"),
        ({}, {"activation": "relu6"}, "unknown activation"),
    ],
)
def test_arrays_that_are_no_such_network_are_refused(changes, keywords, message):
    arrays = {"actor.0.weight": np.zeros((60, 9)), "actor.0.bias": np.zeros(9)} | changes
    with pytest.raises(InputError, match=message):
        twod_agents.save_policy(arrays, "a.safetensors", **{"activation": "ReLU"} | keywords)
    assert not Path("a.safetensors").exists()


def test_without_jax_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    monkeypatch.delitem(sys.modules, "twod_env.jax", raising=False)
    monkeypatch.delitem(vars(twod_env), "jax", raising=False)
    for call in (lambda: twod_env.jax, lambda: twod_agents.jax_policy("ppo-2p")):
        with pytest.raises(ImportError, match=r'pip install "\.\[jax\]"'):
            call()
