"""Agents that need no search of values: bots, policies, and users' own."""
