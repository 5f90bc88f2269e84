"""The end-to-end benchmark: crawl for each question, keep what was fetched and exported, and score it."""

from bench.answers.running import Setup, run
from bench.answers.scoring import Crawl

__all__ = ["Crawl", "Setup", "run"]
