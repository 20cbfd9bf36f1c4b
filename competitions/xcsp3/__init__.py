"""The XCSP3 Competition."""
