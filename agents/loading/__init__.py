"""From what a user calls an agent to an agent that plays, in two steps.

    "runs/a"  --parse-->  FromFile(...)  --load-->  Agent
    a spelling            a spec

A spec says where an agent comes from. A command parses each spelling once, and passes the spec on.

The two steps:
    parsing.py      `parse`, from a spelling or an object to a spec
    spec.py         `Spec`, with a subclass for each place that an agent can come from
    rules.py        `rules_for`, which chooses the rules that some specs play under
    load.py         `load`, from a spec to an agent that is ready to play
    mixtures.py     `Mixture`, with which users make one agent of several

Where agents come from (a user's own code is run by the package `usercode`):
    built_in.py     the bots and the shipped agents. A new bot is a row there
    suitability.py  whether an agent was trained for some rules, and how to train one that is
    checkpoints.py  finds and reads the file of a trained agent. A new kind of file goes there
    sb3_*.py        stable-baselines3, as a saved zip or as a live model

Many agents at once, for studies and the benchmark:
    entries.py      lists of agents and of `LABEL=PATTERN` groups
    seeds.py        the training seeds that a pattern stands for, as specs
    patterns.py     the files that match a pattern such as `runs/ppo-{seed}`
    doubts.py       warnings about runs that are unfinished or duplicates

for_jax.py gives trained policies and fresh networks as JAX functions.
"""
