"""Gathering the evidence for a page's dates. `policies.dates.evidence.weigh` decides between the pieces."""

from crawler.extract.dates.fields import header_evidence, metadata_evidence, parse_date
from crawler.extract.dates.markup import html_evidence
from crawler.extract.dates.urls import url_evidence
from crawler.extract.dates.wording import text_evidence

__all__ = [
    "header_evidence",
    "html_evidence",
    "metadata_evidence",
    "parse_date",
    "text_evidence",
    "url_evidence",
]
