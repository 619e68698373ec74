"""Grids of training runs, on local processes or a Dask cluster.

planning.py turns a grid into jobs, with the labels and folders of naming.py. worker.py does one job, and skips what
reuse.py finds to be done already. summary.py gathers the outcomes by cell (cell_results.py), and writes the table
(table.py), sweep.json and the curves. `twod sweep`, in cli/sweep.py, calls these steps in turn.
"""
