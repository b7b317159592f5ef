"""One file an experiment: its docstring is the claim, and `run` tests it."""
