"""Where and how runs are started, limited and measured."""
