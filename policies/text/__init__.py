"""Words, languages and light Markdown."""
