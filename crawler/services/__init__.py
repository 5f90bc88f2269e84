"""Clients of outside services: search engines, hosted models and Jina Reader."""
