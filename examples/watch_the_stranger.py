"""An agent for the task `stranger`, which finds out who its rival is: watch_the_stranger.py [ROUNDS [GAMES]]

It also works as: twod benchmark examples/watch_the_stranger.py:Detective --suite 2 --tasks stranger
"""

import sys

import numpy as np

import twod_agents
import twod_env

SUSPECTS = ["hold10", "hold20", "hold30", "hold45", "odds", "tactician"]


class Detective:
    """Rules out each bot that would have moved otherwise, and lets the best responses to the others vote."""

    def __init__(self, rules):
        self.suspects = [twod_agents.load(name, rules) for name in SUSPECTS]
        self.responses = [twod_agents.best_response(bot, rules).agent for bot in self.suspects]
        self.possible = {}  # by the id of a game: for each suspect, whether it fits all the moves so far

    def still_possible(self, games):
        return np.array([self.possible.get(game, [True] * len(SUSPECTS)) for game in games.ids])

    def watch(self, games, actions):
        fits = np.column_stack([bot.act(games) == actions for bot in self.suspects])
        self.possible.update(zip(games.ids, self.still_possible(games) & fits, strict=True))

    def act(self, games):
        voters = self.still_possible(games)
        voters[~voters.any(axis=1)] = True  # The rival is none of them.
        banks = np.column_stack([response.act(games) for response in self.responses])  # BANK is 1, and PASS is 0.
        return (2 * (banks * voters).sum(axis=1) > voters.sum(axis=1)).astype(int)

    def game_over(self, positions):
        for game in positions.ids:
            self.possible.pop(game, None)


if __name__ == "__main__":
    rounds, games = map(int, [*sys.argv[1:], *[5, 20_000][len(sys.argv) - 1 :]])
    rules, stranger = twod_env.Rules(jokers=(), rounds=rounds), twod_agents.Mixture(SUSPECTS)
    found = twod_agents.compare(Detective, "perfect", stranger, rules, games=games)
    for match in (found.first, found.second):
        print(f"{match.agent} takes {match.win_share:.3f} from a stranger")
