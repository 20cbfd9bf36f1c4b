"""Putting any binary through what a track's rules demand."""
