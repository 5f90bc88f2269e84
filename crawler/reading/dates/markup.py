"""The dates that an HTML page states."""

from selectolax.lexbor import LexborHTMLParser

from crawler.reading.dates.fields import parse_date, role_of
from policies.dates import Evidence


def html_evidence(tree: LexborHTMLParser, html: str, url: str, language: str) -> list[Evidence]:
    """The evidence in a page's markup and visible text. The tree is left as it was."""
    evidence = []
    for node in tree.tags("meta"):
        attributes = node.attributes
        role = role_of(attributes.get("property") or attributes.get("name") or "")
        if role and (value := parse_date(attributes.get("content") or "", language=language)):
            evidence.append(Evidence(value, "meta", role))
    return evidence
