"""Gathering the dates that an HTML page states, from each of its layers."""

from selectolax.lexbor import LexborHTMLParser

from crawler.reading.dates import scripts
from crawler.reading.dates.claims import Claim, settle
from crawler.reading.dates.fields import read_field, role_of
from crawler.reading.dates.visible import visible_dates
from policies.dates import Evidence

_MARKED = "meta, script, time, abbr[title], [itemprop*=date], [property*=date], [property*=created]"


def html_evidence(tree: LexborHTMLParser, html: str, url: str, language: str) -> list[Evidence]:
    """The evidence in a page's markup and visible text. The tree is left as it was."""
    claims: list[Claim] = []
    linked, inline, marked = [], [], []
    for node in dict.fromkeys(tree.css(_MARKED)):
        attributes = node.attributes
        if node.tag == "script":
            (linked if "ld+json" in (attributes.get("type") or "") else inline).append(node)
        elif node.tag != "meta":
            marked.append(node)
        elif name := attributes.get("property") or attributes.get("name") or attributes.get("http-equiv"):
            if (role := role_of(name)) and (
                mention := read_field(written := attributes.get("content") or "")
            ):
                claims.append(Claim(mention, written, "meta", role))
        elif role_of(attributes.get("itemprop") or ""):
            marked.append(node)
    for role, text in scripts.linked_data([node.text() for node in linked], url):
        if mention := read_field(text):
            claims.append(Claim(mention, text, "json-ld", role))
    if not any(claim.role == "published" for claim in claims):
        found = {
            m.readings: Claim(m, t, "script", "published")
            for t in scripts.variables([n.text() for n in inline])[:20]
            if (m := read_field(t))
        }
        if len(found) == 1:
            claims += found.values()
    claims += [Claim(*s[:4]) for s in visible_dates(tree, marked, html, url)]
    return settle(claims, url, language)
