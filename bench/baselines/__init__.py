"""The crawlers that Forage is compared with. `bench.baselines.trails` runs them and keeps the results."""
