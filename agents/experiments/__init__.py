"""Many jobs and one table: the benchmark and sweeps."""
