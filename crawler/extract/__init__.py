"""Turning fetched bytes into a `Page`: main text, links and dates."""
