"""Small JavaScript apps to crawl."""

import json

from tests.crawler.engine.sites import fact, reply

SHOW = "const show = (text) => root.insertAdjacentHTML('beforeend', `<p>${text}</p>`);"


def app(script, body=""):
    """A page that is empty until `script`, which may await, fills it by calling `show`."""
    return (
        f'<!doctype html><title>Notes</title><body><main id="root"></main>{body}'
        f'<script type="module">{SHOW}\n{script}</script>'
    )


def showing(name):
    """The statement that shows the answer of this name."""
    return f"show({json.dumps(fact(name))});"


def script(code, **headers):
    return reply(body=code, content_type="text/javascript", **headers)


def data(value, **headers):
    return reply(body=json.dumps(value), content_type="application/json", **headers)


def texts(result):
    return " ".join(passage.text for passage in result.passages)
