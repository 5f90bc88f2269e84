"""Whether a question is answered: its parts and names, the order of results, and the verdict."""
