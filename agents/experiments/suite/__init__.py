"""The benchmark: suites of fixed tasks, on which any method's training seeds are scored.

`tasks` lists the tasks, and `distances` has the ways to measure an agent on them. `running` has the steps of a run:
`planning` makes a `trial` of each checkpoint on each task, `summary` takes the means across seeds, and `tables` and
`report` show the resulting `scores`.
"""
