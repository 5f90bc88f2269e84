"""Which of the URLs that a site or an engine names may become leads."""

from policies import urls


def web_url(reference: object, base: str) -> str | None:
    """A JSON or XML value as an absolute web URL, if it is one."""
    if not isinstance(reference, str) or not (reference := reference.strip()).isprintable():
        return None
    return urls.resolve(reference, base) if 0 < len(reference) <= urls.MAX_URL_CHARS else None


def own_url(reference: object, base: str, site: str = "") -> str | None:
    """As `web_url`, but only on the site of `base`, or on a `site` that lets `base` speak for it."""
    url = web_url(reference, base)
    return url if url and any(same_site(url, own) for own in (base, site) if own) else None


def same_site(one: str, other: str) -> bool:
    """Whether two URLs have one host and port, `www.` aside, or one host lies under the other."""
    hosts = (url.split("/", 3)[2].removeprefix("www.") for url in (one, other))
    upper, lower = sorted(hosts, key=len)
    return upper == lower or ("." in upper and lower.endswith("." + upper))
