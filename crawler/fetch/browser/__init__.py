"""Rendering pages in a local Chromium, which has no network of its own: Forage makes its requests."""
