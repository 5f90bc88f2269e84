"""One run of a crawl: the worker loop, and the pipeline that takes a URL from request to outcome."""
