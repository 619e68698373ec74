"""`Study`: many matches at once, with tournaments, payoffs, means across training seeds and reports.

`study` checks the arguments. A class in `kinds` plays the matches, a class in `agent_measures` measures each agent by
itself, and both hand their results to the `runner`. Those become the `findings`, which `tables` and `report` show.
"""
