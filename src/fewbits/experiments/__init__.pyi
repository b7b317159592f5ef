from .runner import run_experiment as run_experiment
