"""The benchmark: five fixed tasks, on which any method's training seeds are scored."""
