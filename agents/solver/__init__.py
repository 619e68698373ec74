"""Exact answers for two players without jokers."""
