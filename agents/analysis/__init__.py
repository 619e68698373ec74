"""What a judge or a listener finds in games: grades, luck, habits, reviews and exploitability.

A *judge* is an agent whose values say how good a position or a move is. `luck`, `grades`, `habits` and `replays` each
have a `Measure` and its `Listener`, which `matches/listening.py` explains.
"""
