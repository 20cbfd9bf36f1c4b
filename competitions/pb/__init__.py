"""The Pseudo-Boolean Competition."""
