"""Ways to find pages without walking to them: search engines, and what a site says that it has."""
