"""The MaxSAT Evaluation."""
