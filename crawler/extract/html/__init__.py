"""Extracting the main text, links and metadata of an HTML page."""
