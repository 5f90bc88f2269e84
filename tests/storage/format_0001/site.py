"""The site that Forage 0.1.0 was crawling when it was killed."""

from tests.crawler.engine.sites import fact, page, redirect, reply

ALSO = "What do urchins graze on?"
ORIGIN = "http://site.invalid"  # stands in the recorded files for the address at which it was served
LATE = [f"/late{number}" for number in range(4)]  # the kill came during the first of these
DATED = '<meta property="article:published_time" content="2021-04-17">'


def pages():
    found = {
        "/fur": reply(body=page(fact("fur"), head=DATED), ETag='"fur"'),
        "/food": page(f"<h2>Food</h2><ul><li>{fact('food')}<li>{fact('kelp', 'Urchins graze')}</ul>"),
        "/copy": page(fact("fur")),
        "/old": redirect("/fur"),
        "/missing": reply(404),
        "/forbidden": reply(403),
        "/members": "<title>Log in</title><p>Please log in to continue.",
        "/app": '<div id="root"></div><noscript>Enable JavaScript</noscript><script src="/app.js"></script>',
        "/private": page(fact("private")),
        "/excluded": page(fact("excluded")),
    }
    last = {"/last": page(fact("last"), *LATE), **{path: page(fact(path)) for path in LATE}}
    robots = reply(body="User-agent: *\nDisallow: /private", content_type="text/plain")
    return {"/": page("Welcome.", *found, "/last"), "/robots.txt": robots, **found, **last}
