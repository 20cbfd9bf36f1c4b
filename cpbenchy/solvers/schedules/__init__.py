"""Heuristics for shops and projects, which search on their structure and not on their constraints."""
