"""Judges and what they give: costs, luck, exact answers, and the review of one game."""
