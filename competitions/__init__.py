"""One folder per competition: its rules, scoring and submission layout."""
