"""Between a Problem and CPMpy: the model that plugins and CPMpy's solvers get, and the solutions on its variables."""
