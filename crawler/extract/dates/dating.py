"""The last step of every reader: from evidence to a page's two dates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from crawler.extract.dates import header_evidence, url_evidence
from crawler.page import Page
from policies.dates.evidence import Evidence, weigh


def dated(page: Page, evidence: Sequence[Evidence], headers: Mapping[str, str]) -> Page:
    """The page with the dates that its own evidence, its address and its headers support."""
    evidence = [*evidence, *url_evidence(page.url), *header_evidence(headers)]
    published, modified = weigh(evidence, datetime.now(UTC).date())
    return replace(page, published=published, modified=modified, date_evidence=evidence)
