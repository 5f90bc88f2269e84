"""Running a crawl in several worker processes, on this machine or on Ray."""
