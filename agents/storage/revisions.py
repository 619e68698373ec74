"""The revisions of each method's learning. Two runs with the same settings compare only if their revisions are equal.

Raise a method's revision whenever a change makes it learn otherwise from the same settings and seed.

| Method | Revision | What it is |
|---|--:|---|
| ppo | 1 | The learner of versions 1 and 2 of run.json |
| ppo | 2 | 0.1.0 |
| ppo | 3 | 0.2.0 and 0.3.0: a dense rollout, a first layer that starts at random, and opponents as mixtures |
| ppo | 4 | Since 0.4.0: the `mlp` starts with larger weights for the dice |
| sb3 | 1 | 0.1.0 |
| sb3 | 2 | Since 0.2.0: opponents are mixtures, and they sample under sealed exits |
| lookahead | 1 | Since 0.1.0 |
"""

PRESENT_REVISIONS = {"ppo": 4, "sb3": 2, "lookahead": 1}
