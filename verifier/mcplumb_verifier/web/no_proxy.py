"""Hosts that are reached without a proxy. NO_PROXY has no standard, so every common spelling is taken."""

import re
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

_USUAL_PORTS = {"http": 80, "https": 443}


def is_this_machine(host: str) -> bool:
    """Whether a host is loopback, in any of its spellings."""
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    return f".{host.rstrip('.')}".endswith(".localhost")


def is_exempt(url: httpx.URL, no_proxy: str) -> bool:
    """Whether any item of a NO_PROXY list covers this URL. An item that makes no sense covers nothing."""
    host = url.raw_host.decode().rstrip(".")
    port = str(url.port or _USUAL_PORTS.get(url.scheme))
    for item in re.findall(r"[^\s,;|\"']+", no_proxy.lower()):
        pattern, only_port = _split(item)
        if only_port in ("", port) and _covers(pattern, host):
            return True
    return False


def _split(item: str) -> tuple[str, str]:
    """An item's pattern of hosts, and its port if it has one."""
    item = item.rpartition("://")[2].rstrip("/")
    port = ""
    if "]:" in item or item.count(":") == 1:  # In any other item, colons are part of an IPv6 address.
        item, _, port = item.rpartition(":")
    return item.replace("[", "").replace("]", ""), port


def _covers(pattern: str, host: str) -> bool:
    address = _address(host)
    if pattern == "<local>":  # Windows' word for names without a domain.
        return not address and "." not in host
    if address and "*" not in pattern:
        try:
            return address in ip_network(pattern, strict=False)
        except ValueError:
            return False
    if not address and re.fullmatch(r"[\d.]+\*[\d.*]*", pattern):
        return False  # `10.*` means addresses, and not 10.example.com.
    domain = pattern.removeprefix("*.").strip(".")
    return fnmatchcase(host, domain) or (not address and fnmatchcase(host, f"*.{domain}"))


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address
