"""Parsing dates, and weighing the evidence for a page's own."""
