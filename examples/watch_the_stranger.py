"""An agent for the task `stranger`, which finds out who its rival is.

It also works as: twod benchmark examples/watch_the_stranger.py:Detective --suite 2 --tasks stranger
"""

import argparse

import numpy as np

import twod_agents
import twod_env

SUSPECTS = ["hold10", "hold20", "hold30", "hold45", "odds", "tactician"]
PASS = 0
BANK = 1  # Without jokers, these are the only two actions.


class Detective:
    """Rules out each bot that would have moved otherwise. The best responses to the remaining bots then vote."""

    def __init__(self, rules):
        self.suspects = [twod_agents.load(name, rules) for name in SUSPECTS]
        self.responses = [twod_agents.best_response(bot, rules).agent for bot in self.suspects]
        self.fits_by_game = {}  # by the id of a game: for each suspect, whether it fits all the rival's moves so far

    def remaining_suspects(self, games):
        """Games x suspects, True where the suspect has not been ruled out."""
        everyone = [True] * len(SUSPECTS)
        return np.array([self.fits_by_game.get(game_id, everyone) for game_id in games.ids])

    def watch(self, games, actions):
        """Is called with the rival's moves, and the positions before them."""
        would_do_the_same = np.column_stack([bot.act(games) == actions for bot in self.suspects])
        remaining = self.remaining_suspects(games) & would_do_the_same
        self.fits_by_game.update(zip(games.ids, remaining, strict=True))

    def act(self, games):
        voters = self.remaining_suspects(games)
        voters[~voters.any(axis=1)] = True  # If the rival is none of the suspects, all of them vote.
        would_bank = np.column_stack([response.act(games) == BANK for response in self.responses])
        votes_to_bank = (would_bank & voters).sum(axis=1)
        has_majority = votes_to_bank > voters.sum(axis=1) / 2
        return np.where(has_majority, BANK, PASS)

    def game_over(self, positions):
        """Is called with games that have ended, so that they can be forgotten."""
        for game_id in positions.ids:
            self.fits_by_game.pop(game_id, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", nargs="?", type=int, default=5)
    parser.add_argument("games", nargs="?", type=int, default=20_000)
    args = parser.parse_args()

    rules = twod_env.Rules(jokers=(), rounds=args.rounds)
    stranger = twod_agents.Mixture(SUSPECTS)
    comparison = twod_agents.compare(Detective, "perfect", stranger, rules, games=args.games)
    for match in (comparison.first, comparison.second):
        print(f"{match.agent} takes {match.win_share:.3f} from a stranger")


if __name__ == "__main__":
    main()
