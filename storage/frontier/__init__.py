"""The crawl frontier: queueing, scoring, leasing and settling URLs."""
