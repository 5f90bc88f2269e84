"""The saved pages and passages."""
