"""The public functions: crawling, picking from one document, and reading a stored crawl."""
