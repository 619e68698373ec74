"""A search one move deep: take the action after which the mover's lead is largest, a roll later."""

import numpy as np

import twod_agents
import twod_env

LEAD = twod_env.feature_names().index("seat0.lead_if_all_bank")


class OneMove:
    name = "one move"

    def act(self, games):
        moves = games.expand()
        seats = games.to_act[moves.parents]
        values = moves.positions.observations(seats)[:, LEAD].astype(float)
        due = moves.positions.dice_due > 0  # Where the dice come next, average over them.
        throws = moves.positions[due].expand()
        after = throws.positions.observations(seats[due][throws.parents])[:, LEAD]
        values[due] = np.bincount(throws.parents, throws.probabilities * after, due.sum())
        table = np.full(games.action_masks().shape, -np.inf)
        table[moves.parents, moves.actions] = values
        return table.argmax(axis=1)


if __name__ == "__main__":
    print(f"win share against random: {twod_agents.evaluate(OneMove(), 'random', games=2000).win_share:.3f}")
