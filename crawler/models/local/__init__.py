"""Downloading, converting and running models on this machine."""
