"""The compiled play of the bots. Papers quote results against the bots, so their play never changes.

Random numbers are counter-based: `splitmix(key, counter)` gives the bits for an agent's decision number `counter`.
"""

from twod_env.core import (
    ACTION_NAMES,
    BANK,
    BUST_WAYS,
    EXIT,
    OVER,
    PASS,
    Ints,
    State,
    States,
    batch_kernel,
    count_children,
    inlined,
    is_sealed,
    play,
    play_on,
    reopen_sealed,
    splitmix,
    subroutine,
    uniform_below,
    win_share,
)

from .tactician_kernels import tactician_action

# The kinds of bot that `bot_action` plays.
RANDOM = 0  # takes any legal action, each with the same chance
HOLD = 1  # banks once its stake reaches a threshold, and plays no jokers
ODDS = 2  # banks when another roll is expected to lose points, and plays no jokers
TACTICIAN = 3  # follows rules of thumb that mind the score and use the jokers

# 36 times the points that one more roll is expected to add: each even sum, times its ways out of 36.
_EXPECTED_GAIN = 126
_MOST_ACTIONS = len(ACTION_NAMES)


@inlined
def banks_for_points(stake: int, odds_seen: int) -> bool:
    """Whether banking is worth more points than one more roll. It is then worth more than any number of rolls."""
    return stake * BUST_WAYS[odds_seen] > _EXPECTED_GAIN


@inlined
def random_action(state: State, bits: int) -> int:
    """The legal action that these random bits pick. All legal actions are equally likely."""
    legal_to_skip = uniform_below(bits, count_children(state))
    action = -1
    while legal_to_skip >= 0:
        action += 1
        legal_to_skip -= (int(state.legal) >> action) & 1
    return action


@inlined
def bot_action(state: State, kind: int, threshold: int, key: int, counter: int) -> int:
    """The action of a bot of this `kind`. Only HOLD reads `threshold`, and only RANDOM reads `key` and `counter`."""
    if kind == TACTICIAN:
        return tactician_action(state)
    if kind == RANDOM:
        return random_action(state, splitmix(key, counter))
    if state.phase != EXIT:
        return PASS
    stake = int(state.stakes[state.polled])
    banks = stake >= threshold if kind == HOLD else banks_for_points(stake, state.odds_seen)
    return BANK if banks else PASS


@batch_kernel
def choose_bot_actions(states: States, kind: int, threshold: int, key: int, counter: int, actions: Ints) -> None:
    """Fill `actions` with the bot's action in each state. `counter` is the number of the first decision."""
    for index in range(len(states)):
        actions[index] = bot_action(states[index], kind, threshold, key, counter + index)


@subroutine
def _play_as_tactician(state: State) -> None:
    play(state, tactician_action(state))


@inlined
def _play_out(state: State, first_action: int, dice_key: int) -> None:
    """Play `first_action`, and let `tactician` finish the game for every seat."""
    action = first_action
    while True:
        play_on(state, action, dice_key)
        if state.phase == OVER:
            break
        action = tactician_action(state)


@batch_kernel
def choose_by_playouts(states: States, scratch: States, playouts: int, key: int, counter: int, actions: Ints) -> None:
    """Fill `actions` with the action that wins the most playouts in each state. `scratch` is room for two states.

    Where the action of `tactician` is among the best, that action is taken.
    """
    for index in range(len(states)):
        seat = states[index].polled
        tactician_choice = tactician_action(states[index])

        scratch[1] = states[index]
        start = scratch[1]
        if is_sealed(start):  # The seat cannot see the earlier answers, so they are imagined as in a playout.
            reopen_sealed(start)
            while start.polled != seat:
                _play_as_tactician(start)

        most_wins = -1.0
        for action in range(_MOST_ACTIONS):
            if not (states[index].legal >> action) & 1:
                continue
            wins = 0.0
            for playout in range(playouts):
                # Every action meets the same imagined dice, which takes much of the luck out of comparing them.
                dice_key = splitmix(splitmix(key, counter + index), playout)
                scratch[0] = start
                _play_out(scratch[0], action, dice_key)
                wins += win_share(scratch[0], seat)
            if wins > most_wins or (wins == most_wins and action == tactician_choice):
                most_wins = wins
                actions[index] = action
