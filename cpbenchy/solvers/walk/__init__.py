"""Local search on 0/1 problems: flip the variable that helps most, and make the rows heavier that stay violated."""
