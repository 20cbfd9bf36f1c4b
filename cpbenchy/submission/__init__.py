"""Packing an entry as its competition asks, and trying the archive as the organisers would."""
