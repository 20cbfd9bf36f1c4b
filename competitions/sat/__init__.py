"""The SAT Competition."""
