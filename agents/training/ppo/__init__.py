"""The method `ppo`: MaskablePPO self-play. It needs torch."""
