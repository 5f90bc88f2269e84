"""The crawl's only state. All SQL lives here, written once for SQLite and PostgreSQL."""
