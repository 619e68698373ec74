"""A game with people, and its two fronts."""
