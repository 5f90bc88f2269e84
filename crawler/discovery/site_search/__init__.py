"""Readers of a site's own search, indexes, sitemaps and feeds."""
