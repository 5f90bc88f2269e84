"""The address table and the rule, as plain values. Nothing here opens a connection."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.urls.networks import AddressSpace, classify, classify_name, may_follow

ADDRESSES = {
    AddressSpace.PUBLIC: "93.184.216.34 172.32.0.1 100.128.0.1 2606:2800:220:1::1",
    AddressSpace.LOOPBACK: "127.0.0.1 127.9.9.9 ::1 0.0.0.0 ::",
    AddressSpace.LAN: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fd12::1 fec0::1",
    AddressSpace.LINK_LOCAL: "169.254.1.1 fe80::1 fe80::1%eth0 100.100.100.200 fd00:ec2::254",
    AddressSpace.RESERVED: "224.0.0.1 255.255.255.255 240.0.0.1 0.1.2.3 192.0.0.8 ff02::1 ::10.0.0.1",
}


@pytest.mark.parametrize(
    ("address", "address_space"),
    [(address, address_space) for address_space, row in ADDRESSES.items() for address in row.split()],
)
def test_addresses_fall_in_their_address_space(address, address_space):
    assert classify(address) is address_space


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_hides_nothing(ip):
    six_to_four = f"2002:{ip.packed[:2].hex()}:{ip.packed[2:].hex()}::1"
    assert {classify(f"::ffff:{ip}"), classify(f"64:ff9b::{ip}"), classify(six_to_four)} == {
        classify(str(ip))
    }


def test_a_name_that_cannot_be_looked_up_is_judged_by_its_form():
    assert classify_name("localhost") is classify_name("app.localhost") is AddressSpace.LOOPBACK
    assert classify_name("wiki") is classify_name("db.internal") is AddressSpace.LAN
    assert classify_name("example.org") is classify_name("notlocalhost.com") is AddressSpace.PUBLIC


@pytest.mark.parametrize(
    ("linked_from", "allowed"),
    [
        (None, {AddressSpace.PUBLIC, AddressSpace.LOOPBACK, AddressSpace.LAN, AddressSpace.LINK_LOCAL}),
        (AddressSpace.PUBLIC, {AddressSpace.PUBLIC}),
        (AddressSpace.LOOPBACK, {AddressSpace.PUBLIC, AddressSpace.LOOPBACK}),
        (AddressSpace.LAN, {AddressSpace.PUBLIC, AddressSpace.LAN}),
        (AddressSpace.LINK_LOCAL, {AddressSpace.PUBLIC}),
    ],
)
def test_links_lead_only_to_public_hosts_and_their_own_kind(linked_from, allowed):
    assert {
        address_space for address_space in AddressSpace if may_follow(linked_from, address_space)
    } == allowed
