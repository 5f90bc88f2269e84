"""Relevance models: local ones, a server's, Jina's, or a user's own scorer, behind one interface."""

from crawler.models.base import Scorer
from crawler.models.cached import Models, open_models

__all__ = ["Models", "Scorer", "open_models"]
