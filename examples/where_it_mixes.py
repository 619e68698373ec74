"""Draws the chance that `perfect` banks under sealed exits, by stake and lead, into mixing.png."""

import itertools

import matplotlib.pyplot as plt

import twod_agents
from twod_env import Game, Games, Rules

RULES, STAKES, LEADS = Rules(jokers=(), sealed_exits=True), range(0, 61, 2), range(-30, 31, 2)
perfect, start = twod_agents.load("perfect", RULES), Game(RULES).snapshot() | {"phase": "exit", "to_act": 0}
figure, panels = plt.subplots(2, 3, figsize=(10, 6), sharex=True, sharey=True, layout="constrained")
for panel, (round_, seen) in zip(panels.flat, itertools.product((1, 4), ([7], [5, 7], [5, 7, 9])), strict=True):
    tables = (
        start | {"round": round_, "odds_seen": seen, "stakes": [stake, stake], "scores": [30 + lead, 30]}
        for stake, lead in itertools.product(STAKES, LEADS)
    )
    chances = perfect.probabilities(Games(map(Game.from_snapshot, tables)))[:, 1].reshape(len(STAKES), -1)
    image = panel.pcolormesh(LEADS, STAKES, chances, vmin=0, vmax=1, cmap="viridis")
    panel.set_title(f"round {round_ + 1} of 5; seen: {', '.join(map(str, seen))}", fontsize=10)
figure.supxlabel("the roller's lead")
figure.supylabel("the stake, with both seats in")
figure.colorbar(image, ax=panels, label="chance that the roller banks")
figure.savefig("mixing.png", dpi=90)
