"""Scoring links: the evidence about each, its features, and their weights."""
