"""Who can reach a URL, judged from its text alone."""

from ipaddress import ip_address
from urllib.parse import urlsplit

_PRIVATE_SUFFIXES = (".local", ".internal", ".lan", ".home", ".corp", ".intranet", ".svc", ".arpa", ".ts.net", ".test")


def host_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_loopback(url: str) -> bool:
    host = host_of(url)
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def is_public(url: str) -> bool:
    host = host_of(url)
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and "$" not in host and not is_loopback(url) and not host.endswith(_PRIVATE_SUFFIXES)
