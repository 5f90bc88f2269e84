"""A stored crawl, written out for people, programs and language models."""
