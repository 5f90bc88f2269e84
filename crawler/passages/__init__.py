"""Picking the passages of a page that bear on a question, by words and by models."""
