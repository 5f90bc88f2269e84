"""Gathering the dates that an HTML page states, from each of its layers."""

from collections.abc import Iterable
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.dates import scripts
from crawler.extract.dates.candidates import DateCandidate, is_conclusive, settle
from crawler.extract.dates.fields import read_field, role_of
from crawler.extract.dates.urls import url_evidence
from crawler.extract.dates.visible import visible_dates
from crawler.extract.html.head import meta_name
from policies.dates.evidence import Evidence, Role

_ELEMENTS = "meta, script, time, abbr, [datetime], [itemprop*=date], [property*=date], [property*=created]"
_MAX_CANDIDATES = 40


def html_evidence(tree: LexborHTMLParser, html: str, url: str, language: str) -> list[Evidence]:
    """The evidence in a page's markup and visible text. The tree is left as it was."""
    metas: dict[str, str] = {}
    marked: list[LexborNode] = []
    linked: list[str] = []
    code: list[LexborNode] = []
    for node in dict.fromkeys(tree.css(_ELEMENTS)):
        tag, attributes = node.tag, node.attributes
        if tag == "script" and "ld+json" in (attributes.get("type") or "").lower():
            linked.append(node.text())
        elif tag == "script":
            code.append(node)
        elif tag == "meta" and (name := meta_name(attributes)):
            metas.setdefault(name, attributes.get("content") or "")
        elif tag != "meta" or role_of(attributes.get("itemprop") or ""):
            marked.append(node)

    candidates = _candidates(
        "meta", ((role, text) for name, text in metas.items() if (role := role_of(name)))
    )
    candidates += _candidates("json-ld", scripts.linked_data(linked, url))
    if not any(candidate.role == "published" for candidate in candidates):
        candidates += _script_candidates(code)
    if not is_conclusive(candidates):
        candidates += visible_dates(tree, marked, html, url)

    in_url = url_evidence(url)
    in_declared_url = [] if in_url else url_evidence(metas.get("og:url", ""))
    locale = metas.get("og:locale") or metas.get("content-language") or ""
    if not language or locale.lower().startswith(language):  # "en" says less than "en_GB"
        language = locale
    return in_declared_url + settle(candidates, in_url + in_declared_url, html, url, language)


def _candidates(source: str, fields: Iterable[tuple[Role, str]]) -> list[DateCandidate]:
    return [
        DateCandidate(mention, text, source, role)
        for role, text in islice(fields, _MAX_CANDIDATES)
        if (mention := read_field(text))
    ]


def _script_candidates(code: list[LexborNode]) -> list[DateCandidate]:
    """A script's date, if it names only one: several belong to a list of other articles."""
    candidates = _candidates("script", scripts.variables(node.text() for node in code))
    return candidates[:1] if len({candidate.mention.readings for candidate in candidates}) == 1 else []
