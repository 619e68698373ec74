"""Seating agents, playing a number of games, and giving each agent's share of the wins with an interval.

Read it in this order: `evaluate`, `match`, `blocks`. Whatever else is measured in the games listens to a match,
through the two classes in `listening`.

A *line-up* is a list with an agent for each seat. The agents change seats from game to game, so all figures are kept
by *agent index*, which is the index in the line-up, and not by seat. A *block* is a batch of a match's games that are
played at once, and a *row* is the index of a game in its block. An agent's *share* of a game is 1 if it wins alone and
0 if it loses. Seats that tie split the win.
"""
