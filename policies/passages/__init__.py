"""Cutting a page into chunks, scoring them, and growing the best into passages."""
