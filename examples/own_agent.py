"""An agent of your own in a tournament. It also works as: python evaluate.py examples/own_agent.py:Chaser"""

import twod_agents


class Chaser:
    """Banks early when ahead and late when behind, and plays no jokers."""

    def __init__(self, rules):
        self.bank = rules.action_names.index("bank")

    def choose(self, game):
        if self.bank not in game.legal_actions():
            return 0  # PASS is always legal.
        table, me = game.snapshot(), game.to_act
        ahead = table["scores"][me] >= max(table["scores"])
        at_risk = table["odds_seen"] and table["stakes"][me] >= (14 if ahead else 26)
        return self.bank if at_risk else 0


if __name__ == "__main__":
    result = twod_agents.tournament([Chaser, "hold20", "odds", "tactician"], games=500)
    for rating in result.ratings:
        print(f"{rating.agent:<10} {rating.elo:+5.0f}  ({rating.ci95[0]:+.0f} to {rating.ci95[1]:+.0f})")
