"""Fitting the weights of the link ranking. Run `python -m bench.fit_ranking --help`."""
