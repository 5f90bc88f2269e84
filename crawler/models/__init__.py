"""Relevance models: local ones, Jina's, or a user's own scorer, behind one interface."""

from crawler.models.models import Models, open_models
from crawler.models.scorer import Scorer

__all__ = ["Models", "Scorer", "open_models"]
