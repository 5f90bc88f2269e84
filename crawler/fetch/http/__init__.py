"""The direct route: an HTTP client with an SSRF guard, proxies and per-host headers."""
