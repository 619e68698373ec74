"""Grids of training runs, on local processes or a Dask cluster."""
