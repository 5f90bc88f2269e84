"""Getting one URL, directly or through Jina Reader."""
