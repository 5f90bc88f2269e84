import gzip

import pytest

from crawler.discovery.payloads import MAX_ENTRIES, MAX_LISTING_BYTES
from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from crawler.discovery.site_search.sitemap import MAX_CHILDREN
from policies.errors import Fault, PageError

SITE = "https://example.org"


def read(kind, body, question="otters"):
    return read_index(
        IndexReply(kind, f"{SITE}/list", body.encode() if isinstance(body, str) else body), [question]
    )


def sitemap(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {url} </loc><lastmod>2024-03-05</lastmod></{entry}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


def urls_of(found):
    return [item.url for item in found]


@pytest.mark.parametrize("layers", [0, 1, 2])
def test_gzip_is_told_by_the_bytes(layers):
    body = sitemap(f"{SITE}/a").encode()
    for _ in range(layers):
        body = gzip.compress(body)
    (hit,) = read("sitemap", body).hits
    assert (hit.url, hit.date, hit.strength) == (f"{SITE}/a", ("2024-03-05", "sitemap", "modified"), 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sloppy_sitemap_is_still_read(encoding):
    body = "\n " + sitemap(f"{SITE}/é?a=1&b=2", f"<![CDATA[{SITE}/?c&d]]>", f"{SITE}/?e&amp;f")
    found = read("sitemap", body.encode(encoding)).hits
    assert urls_of(found) == [f"{SITE}/%C3%A9?a=1&b=2", f"{SITE}/?c&d", f"{SITE}/?e&f"]


def test_a_sitemap_speaks_only_for_its_own_site():
    own = ["http://www.example.org/a", "https://docs.example.org/b"]
    others = [
        "https://notexample.org/",
        "https://example.org:8443/",
        "https://org/",
        "file:///a",
        "http://[x",
    ]
    assert urls_of(read("sitemap", sitemap(*others, *own)).hits) == own


@pytest.mark.parametrize("suffix", ["github.io", "co.uk"])
def test_a_public_suffix_does_not_speak_for_the_sites_under_it(suffix):
    body = sitemap(f"https://otters.{suffix}/").encode()
    assert read_index(IndexReply("sitemap", f"https://{suffix}/map", body), ["otters"]).hits == []


def test_an_image_is_not_taken_for_its_page():
    body = "<urlset><url><image:image><image:loc>/a.png</image:loc></image:image><loc>/a</loc></url></urlset>"
    assert urls_of(read("sitemap", body).hits) == [f"{SITE}/a"]


def test_a_sitemap_may_be_one_url_a_line():
    found = read("sitemap", f"{SITE}/a\r\n\r\nnoise\nhttps://example.net/\n{SITE}/b").hits
    assert urls_of(found) == [f"{SITE}/a", f"{SITE}/b"]


def test_a_sitemap_cut_short_keeps_its_whole_entries():
    assert urls_of(read("sitemap", sitemap(f"{SITE}/a", f"{SITE}/b")[:-30]).hits) == [f"{SITE}/a"]


def test_an_index_gives_a_few_children_with_the_likeliest_first():
    names = ["tags", *(f"posts-{n}" for n in range(100)), "otter"]
    index = sitemap(*(f"{SITE}/{name}.xml" for name in names), root="sitemapindex", entry="sitemap")
    requests = read("sitemap", index).requests
    assert len(requests) == MAX_CHILDREN
    assert urls_of(requests[:2]) == [f"{SITE}/otter.xml", f"{SITE}/posts-0.xml"]
    assert requests[0].priority > requests[1].priority > requests[2].priority


def test_a_broken_child_is_reported_and_the_others_are_read():
    bodies = {f"{SITE}/1.xml": "<urlset><url><<", f"{SITE}/2.xml": sitemap(f"{SITE}/a")}
    broken, sound = read("sitemap", sitemap(*bodies, root="sitemapindex", entry="sitemap")).requests
    with pytest.raises(PageError, match="broken XML"):
        read(broken.kind, bodies[broken.url])
    assert urls_of(read(sound.kind, bodies[sound.url]).hits) == [f"{SITE}/a"]


def test_entities_are_never_expanded():
    with pytest.raises(PageError, match="entities"):
        read("sitemap", '<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>/&a;</loc></url></urlset>')


def test_size_and_entries_are_bounded():
    padded = f"{SITE}/first\n".encode() + b" " * MAX_LISTING_BYTES + f"\n{SITE}/beyond\n".encode()
    assert urls_of(read("sitemap", gzip.compress(padded, 1)).hits) == [f"{SITE}/first"]
    assert len(read("sitemap", f"{SITE}/a\n" * (MAX_ENTRIES + 1)).hits) == MAX_ENTRIES


@pytest.mark.parametrize("kind", ["feed", "sitemap"])
def test_rss_gives_titles_summaries_and_dates(kind):
    body = """<rss><channel><title>Blog</title><link>https://example.org/</link><item>
        <title>Otters&nbsp;&amp; kelp</title><link>https://example.org/otters</link>
        <description><![CDATA[<p>They <b>float</b>.</p><p>Often.</p>]]></description>
        <pubDate>Tue, 05 Mar 2024 10:00:00 GMT</pubDate></item></channel></rss>"""
    (hit,) = read(kind, body).hits
    assert hit[:4] == (
        f"{SITE}/otters",
        "Otters & kelp",
        "They float. Often.",
        ("2024-03-05", "feed", "published"),
    )


def test_atom_gives_the_page_and_not_its_replies():
    body = """<?xml version="1.0" encoding="iso-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom"><entry>
        <link rel="replies" href="/replies"/><link href="/post"/><title>Café</title>
        <updated>2024-03-05T00:00:00Z</updated></entry></feed>"""
    (hit,) = read("feed", body.encode("latin-1")).hits
    assert hit[:4] == (f"{SITE}/post", "Café", "", ("2024-03-05", "feed", "modified"))


def test_llms_txt_gives_titles_and_notes():
    found = read(
        "llms.txt", "# Site\n\n> About\n\n## Docs\n- [Start](/start.md): First steps\n* [API](api)\n"
    )
    assert [hit[:3] for hit in found.hits] == [
        (f"{SITE}/start.md", "Start", "First steps"),
        (f"{SITE}/api", "API", ""),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "- [Foo](/Foo_(bar)): Notes",
        "12. [Foo](/Foo_(bar)) - Notes",
        "- **[Foo](/Foo_(bar))**: Notes",
        "- [**Foo**](</Foo_(bar)>): Notes",
        '- [Foo](/Foo_(bar) "A tooltip"): Notes',
    ],
)
def test_llms_txt_entries_are_read_as_people_write_them(line):
    assert [hit[:3] for hit in read("llms.txt", line).hits] == [(f"{SITE}/Foo_(bar)", "Foo", "Notes")]


@pytest.mark.parametrize(
    "kind", ["sitemap", "feed", "llms.txt", "sphinx", "mkdocs", "mediawiki", "wordpress"]
)
@pytest.mark.parametrize("body", [b"", b"<!doctype html><h1>Not found</h1>", b"\x1f\x8bnot gzip", b"{}"])
def test_something_else_in_place_of_the_reply_is_unfit(kind, body):
    with pytest.raises(PageError) as caught:
        read(kind, body)
    assert caught.value.fault is Fault.UNFIT
