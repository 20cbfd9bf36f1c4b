"""What describes a run: its instance, solver and limits, its identity, and its events."""
