"""CPMpy models as instances: a Python script that builds one, or a pickle. Loading either runs the file's code."""
