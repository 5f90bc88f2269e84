"""Extracting the text, links and dates of a PDF."""
