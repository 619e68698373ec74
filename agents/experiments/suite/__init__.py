"""The benchmark: suites of fixed tasks, on which any method's training seeds are scored.

tasks.py lists the suites and their tasks, and distances.py has the ways to measure an agent on a task. `benchmark`, in
running.py, takes these steps: planning.py makes a trial of each checkpoint on each task, trial.py runs one, and
summary.py takes the means across seeds. scores.py holds the result, which tables.py and report.py show.
"""
