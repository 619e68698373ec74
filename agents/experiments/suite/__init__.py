"""The benchmark: suites of fixed tasks, on which any method's training seeds are scored."""
