"""What Python programs call: `solve` and `read` for one instance, `run` and `load` for experiments."""
