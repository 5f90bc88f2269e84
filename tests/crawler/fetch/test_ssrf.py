"""The address rule and extra headers. Realms are injected: every connection goes to our own 127.0.0.1."""

import pytest
from yarl import URL

from crawler.fetch.base import Request
from crawler.fetch.http import ssrf
from crawler.fetch.http.auth import HostHeaders
from policies.errors import Fault, PageError, UsageError
from policies.urls.networks import AddressSpace
from tests.crawler.fetch.wire import failure, fetch, reply, run
from tests.loopback import Site

SECRET = {"X-Token": "hunter2"}


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "0x7f.1", "inner.test"])
@pytest.mark.parametrize(
    ("linked_from", "target"),
    [
        (AddressSpace.PUBLIC, AddressSpace.LOOPBACK),
        (AddressSpace.PUBLIC, AddressSpace.LAN),
        (AddressSpace.LAN, AddressSpace.LOOPBACK),
        (AddressSpace.LINK_LOCAL, AddressSpace.LINK_LOCAL),
        (None, AddressSpace.RESERVED),
    ],
)
def test_a_forbidden_address_gets_no_request(site, host, linked_from, target):
    error = failure(fetch, f"http://{host}:{site.port}/", linked_from, classify=lambda address: target)
    assert error.fault is Fault.FORBIDDEN
    assert site.log == []


@pytest.mark.parametrize("address_space", [AddressSpace.PUBLIC, AddressSpace.LOOPBACK, AddressSpace.LAN])
def test_a_link_may_stay_in_its_address_space(site, address_space):
    assert (
        fetch(
            f"http://a.test:{site.port}/", address_space, classify=lambda address: address_space
        ).address_space
        is address_space
    )


def test_an_open_connection_is_not_lent_to_a_link_from_another_address_space(site):
    async def named_then_linked(direct):
        await direct(Request(f"http://inner.test:{site.port}/named"))
        await direct(Request(f"http://inner.test:{site.port}/linked", linked_from=AddressSpace.PUBLIC))

    assert failure(run, named_then_linked).fault is Fault.FORBIDDEN
    assert site.fetched == ["/named"]


def test_a_name_that_turns_private_after_a_check_is_refused(site, monkeypatch):
    monkeypatch.setattr(ssrf, "_REMEMBER_SECONDS", -1)
    look_ups = []

    async def resolver(hostname):
        look_ups.append(hostname)
        return ["127.0.0.1"]

    async def check_then_fetch(direct):
        url = f"http://rebinding.test:{site.port}/"
        assert await direct.network.address_space_of(url) is AddressSpace.PUBLIC
        with pytest.raises(PageError, match="private address"):
            await direct(Request(url, linked_from=AddressSpace.PUBLIC))

    run(
        check_then_fetch,
        resolver=resolver,
        classify=lambda _: AddressSpace.LAN if look_ups[1:] else AddressSpace.PUBLIC,
    )
    assert site.log == []


def test_of_mixed_addresses_we_use_the_permitted_ones_and_lend_none():
    async def resolver(hostname):
        return ["inner", "outer"]  # not addresses, so nothing can connect to them

    mixed = ssrf.Guard(resolver, {"inner": AddressSpace.LAN, "outer": AddressSpace.PUBLIC}.get)
    assert run(lambda _: mixed.permitted("mixed.test", AddressSpace.PUBLIC)) == ["outer"]
    assert failure(run, lambda _: mixed.vet("mixed.test", AddressSpace.PUBLIC)).fault is Fault.FORBIDDEN
    assert run(lambda _: mixed.vet("mixed.test", None)) is AddressSpace.PUBLIC


@pytest.mark.parametrize(
    ("named", "receivers"),
    [("a.test", {"/named", "/other-port"}), ("A.test:{port}", {"/named"}), ("test", set())],
)
def test_headers_reach_their_own_host_alone(site, named, receivers):
    async def visit(direct):
        await direct(Request(f"http://a.test:{site.port}/named"))
        await direct(Request(f"http://a.test:{other.port}/other-port"))
        await direct(Request(f"http://sub.a.test:{site.port}/subdomain"))
        await direct(Request(f"http://b.test:{site.port}/other-host"))
        async with direct.network.api_session.get(f"http://a.test:{site.port}/service"):
            pass

    with Site() as other:
        run(visit, headers={named.format(port=site.port): SECRET})
    assert {hit.path for hit in site.log + other.log if "hunter2" in hit.headers.values()} == receivers


@pytest.mark.parametrize(
    ("named", "seeds", "earlier", "linked_from", "sent"),
    [
        ("a.test", [], None, AddressSpace.PUBLIC, False),
        ("a.test", [], "https://a.test", AddressSpace.LAN, False),
        ("a.test", [], "https://a.test", None, False),
        ("a.test", ["https://a.test/"], None, AddressSpace.LAN, False),
        ("a.test:443", [], None, None, False),
        ("https://a.test", [], None, None, False),
        ("a.test", [], None, None, True),
        ("a.test", [], "http://a.test", AddressSpace.PUBLIC, True),
        ("a.test", ["http://a.test/"], "https://a.test", AddressSpace.PUBLIC, True),
        ("a.test:80", [], None, AddressSpace.PUBLIC, True),
    ],
)
def test_headers_go_over_plain_http_only_where_the_user_chose_it(named, seeds, earlier, linked_from, sent):
    headers = HostHeaders({named: SECRET}, seeds)
    if earlier:
        assert headers.for_request(URL(earlier), None)
    assert bool(headers.for_request(URL("http://a.test"), linked_from)) is sent


def test_the_users_cookie_is_sent_intact_beside_the_sites_own(site):
    site.pages["/"] = reply(Set_Cookie="visit=1")
    cookies = ["sid=a/b+c==", 'quoted="x y"', 'prefs={"a":1}']

    async def twice(direct):
        for _ in range(2):
            await direct(Request(site.url + "/"))

    run(twice, headers={"127.0.0.1": {"Cookie": "; ".join(cookies)}})
    assert set(site.log[1].headers["Cookie"].split("; ")) == {*cookies, "visit=1"}


@pytest.mark.parametrize("header", [{"X-Token": "hunter2\r\nX-More: 1"}, {"Bearer hunter2": ""}])
def test_a_malformed_header_is_refused_without_being_quoted(site, header):
    with pytest.raises(UsageError) as refusal:
        fetch(site.url + "/", headers={"127.0.0.1": header})
    assert "hunter2" not in str(refusal.value)
