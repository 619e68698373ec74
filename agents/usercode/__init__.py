"""Everything that runs a user's own code.

code.py          `Code`, a parsed spelling such as `mine.py:MyAgent`, and the running of its file
neighbours.py    keeps the modules that one user's file imports apart from those of another
dependencies.py  the files that a user's code depends on, so that a change in them is noticed
blame.py         turns an error in a user's code into one line that says where it happened
adapter.py       makes an `Agent` of a user's object, and checks its answers
history.py       `with_history`, which shows a user's function the other seats' last decisions
network.py       a policy whose network is a user's torch module
saving.py        `save_policy`, which writes a user's weights as a policy file
"""
