"""Writing new values in a file's syntax, indented as the file is."""

import json
import re
from typing import Any, NamedTuple

import yaml

from gate.model.document import Syntax

_NOT_TEXT = r"(?i)y|n|yes|no|on|off|true|false|null"
_LONG_LINE = 120


class Notation(NamedTuple):
    syntax: Syntax
    step: str = "  "  # how far a mapping is indented below its key
    dash: str = "  "  # and a list, in YAML

    def block(self, key: str, value: Any, margin: str) -> list[str]:
        """The lines of a pair that stands outside any brackets."""
        if self.syntax is Syntax.YAML and value and isinstance(value, dict | list):
            return [f"{margin}{self._key(key)}:", *self.below_key(value, margin)]
        return [margin + self.pair(key, value)]

    def below_key(self, value: dict[str, Any] | list[Any], margin: str) -> list[str]:
        if isinstance(value, dict):
            return [line for key, item in value.items() for line in self.block(key, item, margin + self.step)]
        return [f"{margin}{self.dash}- {self.inline(item)}" for item in value]

    def pair(self, key: str, value: Any, line_break: str = "") -> str:
        sign = " = " if self.syntax is Syntax.TOML else ": "
        return self._key(key) + sign + self.bracketed(value, line_break)

    def bracketed(self, value: Any, line_break: str) -> str:
        """JSON takes several lines for a mapping or a long list, if it is given the line end and the margin."""
        inline = self.inline(value)
        is_large = isinstance(value, dict) or len(line_break + inline) > _LONG_LINE
        if self.syntax is Syntax.JSON and line_break and is_large:
            return json.dumps(value, indent=self.step, ensure_ascii=inline.isascii()).replace("\n", line_break)
        return inline

    def inline(self, value: Any, quote: str = "") -> str:
        """`quote` is the first character of a neighbour, whose quotes a plain word takes on."""
        if isinstance(value, dict):
            return "{" + ", ".join(self.pair(key, item) for key, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        if not isinstance(value, str):
            return json.dumps(value)
        if self.syntax is Syntax.JSON:
            return json.dumps(value, ensure_ascii=not value.isprintable())
        if self.syntax is Syntax.TOML:
            escaped = json.dumps(value, ensure_ascii=False)
            return "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in escaped)
        if re.fullmatch(r"[A-Za-z_][\w.-]*", value, re.ASCII) and not re.fullmatch(_NOT_TEXT, value):
            return f"{quote}{value}{quote}" if quote in ("'", '"') else value
        return yaml.dump(str(value), default_style='"', allow_unicode=value.isprintable(), width=1 << 30).strip()

    def _key(self, key: str) -> str:
        is_bare = self.syntax is Syntax.TOML and re.fullmatch(r"[\w-]+", key, re.ASCII)
        return key if is_bare else self.inline(key)
