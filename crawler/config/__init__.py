"""What a caller may ask for: options, settings, secrets and list files."""
