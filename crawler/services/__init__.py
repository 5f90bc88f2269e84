"""Clients of outside services, with their retries, rate limits and token budget."""
