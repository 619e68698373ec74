"""Draws the chance that `perfect` banks under sealed exits, by stake and lead, into mixing.png."""

import itertools

import matplotlib.pyplot as plt

import twod_agents
from twod_env import Game, Games, Rules

RULES = Rules(jokers=(), sealed_exits=True)
BANK = RULES.action_names.index("bank")
STAKES = range(0, 61, 2)
LEADS = range(-30, 31, 2)
ROUNDS = (1, 4)  # a row of panels for each, counted from 0
ODDS_SEEN = ([7], [5, 7], [5, 7, 9])  # a column of panels for each


def exit_window(round_number, odds_seen, stake, lead):
    """The game in which both seats are in with this stake, and the roller, seat 0, is asked first."""
    changes = {
        "phase": "exit",
        "to_act": 0,
        "round": round_number,
        "odds_seen": odds_seen,
        "stakes": [stake, stake],
        "scores": [30 + lead, 30],
    }
    return Game.from_snapshot(Game(RULES).snapshot() | changes)


def bank_chances(agent, round_number, odds_seen):
    """Stakes x leads, the chance that the agent banks."""
    games = [exit_window(round_number, odds_seen, stake, lead) for stake, lead in itertools.product(STAKES, LEADS)]
    probabilities = agent.probabilities(Games(games))
    return probabilities[:, BANK].reshape(len(STAKES), len(LEADS))


def main():
    perfect = twod_agents.load("perfect", RULES)
    figure, panels = plt.subplots(
        len(ROUNDS), len(ODDS_SEEN), figsize=(10, 6), sharex=True, sharey=True, layout="constrained"
    )
    for row, round_number in enumerate(ROUNDS):
        for column, odds_seen in enumerate(ODDS_SEEN):
            panel = panels[row, column]
            chances = bank_chances(perfect, round_number, odds_seen)
            image = panel.pcolormesh(LEADS, STAKES, chances, vmin=0, vmax=1, cmap="viridis")
            seen = ", ".join(str(total) for total in odds_seen)
            panel.set_title(f"round {round_number + 1} of {RULES.rounds}; seen: {seen}", fontsize=10)
    figure.supxlabel("the roller's lead")
    figure.supylabel("the stake, with both seats in")
    figure.colorbar(image, ax=panels, label="chance that the roller banks")
    figure.savefig("mixing.png", dpi=90)


if __name__ == "__main__":
    main()
