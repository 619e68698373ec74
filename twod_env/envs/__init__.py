"""Thin adapters from the engine to the standard interfaces."""
