"""One model for job shops, flexible job shops and projects, and a first schedule for it."""
