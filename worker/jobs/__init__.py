"""One module per step. Its `run(step, progress)` does the work and returns any figures."""
