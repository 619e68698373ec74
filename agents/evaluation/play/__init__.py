"""Blocks of games on workers. A game is played once, and all that is measured listens to that pass."""
