"""Which addresses a webhook may be sent to. Nothing is sent or looked up."""

from ipaddress import ip_address, ip_network

import pytest

from keyclip_gateway.webhook_addresses import is_allowed


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 :: ::1 fe80::1 "  # noqa: SIM905
    "fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_the_filter_refuses_what_is_not_public(address):
    assert not is_allowed(ip_address(address))


def test_the_filter_passes_public_and_listed_addresses():
    assert all(is_allowed(ip_address(address)) for address in ("93.184.216.34", "2606:2800:220:1::1"))
    assert [is_allowed(ip_address(address), [ip_network("10.1.0.0/16")]) for address in ("10.1.2.3", "10.2.0.1")] == [
        True,
        False,
    ]
