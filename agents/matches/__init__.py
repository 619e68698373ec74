"""Seating agents, playing a number of games, and giving each agent's share of the wins with an interval.

Read it in this order: `evaluate`, `match`, `blocks`. Whatever else is measured in the games listens to a match,
through the two classes in `listening`.
"""
