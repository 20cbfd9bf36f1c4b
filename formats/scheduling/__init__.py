"""Job shops, flexible job shops and projects."""
