"""Grids of training runs, on local processes or a Dask cluster.

planning.py turns a grid into jobs, whose inputs it freezes. naming.py labels them, and folders.py finds the runs that
an earlier sweep left. worker.py does one job, and skips what reuse.py finds to be done already. summary.py gathers the
outcomes by cell (cell_results.py), and writes the table (table.py), sweep.json and the curves. `twod sweep`, in
cli/sweep.py, calls these steps in turn.
"""
