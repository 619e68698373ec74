"""The compiled part of a match: bots move here, without a call into Python for each move."""

from twod_env.core import OVER, Ints, States, batch_kernel, play_on
from twod_env.envs import NOBODY

from ..players.bot_kernels import bot_action

NO_BOT = -1  # in place of a bot's kind, for an agent that Python must ask


@batch_kernel
def ask_bots(
    states: States,
    rows: Ints,
    dice_keys: Ints,
    seat_holders: Ints,
    counters: Ints,
    bots: Ints,
    play_them: bool,
    movers: Ints,
    actions: Ints,
) -> None:
    """For each game in `rows`, write who is to act into `movers`. Write a compiled bot's move into `actions`.

    Args:
        seat_holders: Games x seats, the index in `bots` of the agent that holds each seat.
        counters: For each game, how far the bots' random streams have been used.
        bots: The fields of each agent's `CompiledBot`. The kind of any other agent is NO_BOT.
        play_them: Also play the bots' moves, until the game is over or another kind of agent is to act.
    """
    for index, row in enumerate(rows):
        state = states[row]
        while True:
            mover = NOBODY if state.phase == OVER else seat_holders[row, state.polled]
            movers[index] = mover
            if mover == NOBODY or bots[mover, 0] == NO_BOT:
                break
            counters[row] += 1
            # Unpacking `bots[mover]` into names would make a view of the row for every move.
            actions[index] = bot_action(state, bots[mover, 0], bots[mover, 1], bots[mover, 2], counters[row])
            if not play_them:
                break
            play_on(state, actions[index], dice_keys[row])
