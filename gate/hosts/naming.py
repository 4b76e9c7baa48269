"""Making a name fit a host's alphabet."""

import re


def with_underscores(unwanted: str, name: str) -> str:
    """As a host in JavaScript does it: to that, a character such as an emoji is two UTF-16 units."""
    return re.sub(unwanted, lambda found: "__" if ord(found[0]) > 0xFFFF else "_", name)
