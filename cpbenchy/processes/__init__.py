"""Starting, watching and ending processes, so that a stop or a crash never costs the answer."""
