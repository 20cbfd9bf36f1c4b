"""Finding the code and the files that decide a solver's results, so that a change to one gives new runs."""
