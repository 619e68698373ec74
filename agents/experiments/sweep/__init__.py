"""Grids of training runs, on local processes or a Dask cluster.

planning.py turns a grid into jobs, with the labels and folders of naming.py. worker.py does one job, and skips what
reuse.py finds to be done already. summary.py makes one table of all the outcomes.
"""
