"""Bots, trained policies and mixtures, and the tools for valuing moves that the searches and the judges share."""
