"""What an engine is, the `task` that it gets, and what the names in `-s` stand for. The engines are in `engines/`."""
