"""Exact answers for two players without jokers, by backward induction over a table of positions.

- `solvable.py` says which rules can be solved.
- `table_kernels.py` says what a cell of the table is, and `grid.py` how far the table reaches.
- `induction.py` solves one round. `strategy.py` solves them all and keeps the moves. `value_tables.py` gives values.
- `solution.py` is the public `solve`, and `perfect.py` the agent `perfect`.
- `best_response.py` solves the game with one seat's moves fixed to an agent's, which `agent_choices.py` asks for.
"""
