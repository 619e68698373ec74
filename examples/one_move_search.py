"""A search one move deep: take the action after which the mover's lead is largest, a roll later."""

import numpy as np

import twod_agents
import twod_env

# The feature with the observer's lead if all seats banked now. In an observation, "seat0" is the observer.
LEAD = twod_env.feature_names().index("seat0.lead_if_all_bank")


def expected_leads(positions, seats):
    """The lead of a given seat in each position. Where dice are due, it is the mean over the throw's outcomes."""
    leads = positions.observations(seats)[:, LEAD].astype(float)
    is_due = positions.dice_due > 0
    throws = positions[is_due].expand()
    throw_seats = seats[is_due][throws.parents]
    leads_after_throws = throws.positions.observations(throw_seats)[:, LEAD]
    weighted_leads = throws.probabilities * leads_after_throws
    leads[is_due] = np.bincount(throws.parents, weights=weighted_leads, minlength=is_due.sum())
    return leads


class OneMove:
    name = "one move"

    def act(self, games):
        moves = games.expand()  # It has a row for each legal action of each game. `parents` says of which game.
        movers = games.to_act[moves.parents]
        action_values = np.full(games.action_masks().shape, -np.inf)
        action_values[moves.parents, moves.actions] = expected_leads(moves.positions, movers)
        return action_values.argmax(axis=1)


if __name__ == "__main__":
    match = twod_agents.evaluate(OneMove(), "random", games=2000)
    print(f"win share against random: {match.win_share:.3f}")
