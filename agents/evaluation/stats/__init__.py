"""Intervals, groups of seeds and ratings: numbers in and out, and no games."""
