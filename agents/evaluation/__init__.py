"""Matches, their statistics, and reports."""
