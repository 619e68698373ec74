"""A game with people in the terminal."""
