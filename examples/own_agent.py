"""An agent of your own in a tournament. It also works as: python evaluate.py examples/own_agent.py:Chaser"""

import twod_agents


class Chaser:
    """Banks early when ahead and late when behind, and plays no jokers."""

    def __init__(self, rules):
        self.stay = rules.action_names.index("pass")  # It is always legal.
        self.bank = rules.action_names.index("bank")

    def choose(self, game):
        if self.bank not in game.legal_actions():
            return self.stay
        table = game.snapshot()
        if not table["odds_seen"]:  # No roll can bust yet.
            return self.stay
        seat = game.to_act
        is_ahead = table["scores"][seat] >= max(table["scores"])
        enough = 14 if is_ahead else 26
        return self.bank if table["stakes"][seat] >= enough else self.stay


if __name__ == "__main__":
    result = twod_agents.tournament([Chaser, "hold20", "odds", "tactician"], games=500)
    for rating in result.ratings:
        low, high = rating.ci95
        print(f"{rating.agent:<10} {rating.elo:+5.0f}  ({low:+.0f} to {high:+.0f})")
