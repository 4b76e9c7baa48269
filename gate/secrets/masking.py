"""Masking all of a config's text that is not known to be safe.

Each function returns its text at the same length, so that a caller can lay it over the source. `starred` finishes it.
"""

import re
from collections.abc import Iterable, Iterator

from gate.secrets.shapes import WORD, looks_generated, names_credential

MASK = "\0"
MAY_TAKE_PASSWORD = ("-p", "-P", "-k", "-u", "-a", "-w", "--user", "--pw")

_REFERENCE = r"\$\{(?:env:|input:)?[\w./-]{1,80}(?:\}|:-)|\{(?:env|file):[\w./~-]{1,80}\}|^\$[A-Z]+(?:_[A-Z0-9]+)*$"
_KEY_WORD = r"[\w.@/$*+()-]{1,80}|<<"
_FLAG = r"--(?:[A-Za-z][\w.-]{0,50})?|-[A-Za-z]{0,3}|-(?!p)[a-z-]{1,16}"
_SCHEMES = ("bearer", "basic", "token")

_NAME = r"[a-z0-9]+(?:[._-]+[a-z0-9]+)*"
_VERSION = r"(?:[\^~v]?\d+\.[\w.*+-]+|latest|next|beta|canary|main|stable)"
_DIGEST = r"(?:@sha256:[0-9a-f]{64}|[@#][0-9a-f]{7,40})$"
_PACKAGE = (
    rf"(?:npm:|jsr:)?@{_NAME}/{_NAME}(?:@[\w.^~*+-]+)?"
    rf"|{_NAME}(?:\[[a-z0-9,_-]+\])?(?:@|:|[=~<>!]=|===){_VERSION}"
    rf"|(?:github:)?{_NAME}(?::\d+)?(?:/{_NAME})+(?::[\w.-]+|[@#]{_VERSION})?"
)
_PATH = r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.@/\\-]*|[\w./\\-]+\.[a-z]{1,7}|\.[a-z.]*"
_NUMBER = r"[0-9]{1,6}|[0-9]+(?:\.[0-9]+){1,3}(?::[0-9]{1,5})?"
_VARIABLE_NAME = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
_PLAIN = rf"[a-z]{{1,16}}|python3[0-9.]*|{_NUMBER}|{_VARIABLE_NAME}|[&|;<>]+"
_COMPOUND = r"[a-z][a-z0-9]*(?:(?:[._,-][a-z0-9]+)+|(?=\[))(?:\[[a-z0-9,_-]+\])?"
_URL = (
    r"(?P<scheme>[A-Za-z][\w+.-]{0,30}://)(?P<user>[^/]*:.*@|[^/]*@)?"
    r"(?P<host>(?:[\w.${}-]*|\[[0-9a-f:]+\])(?::[0-9]{1,5})?)(?P<rest>[/?#].*)?"
)
_USUAL_PATH = r"(?:/(?:mcp|sse|api|v[0-9]{1,2})?(?=[/?#]|$))*[/?#]?"


def starred(masked: str) -> str:
    return re.sub(f"{MASK}+", "***", masked)


def hidden(text: str) -> str:
    return re.sub(r"[^\r\n]", MASK, text)


def value(text: str) -> str:
    """For what may be a secret whatever it looks like: only its references to variables stay."""
    end_of_default = r"|\}$" if ":-" in text else ""
    parts = re.split(rf"({_REFERENCE}|^(?:Bearer|Basic) (?=\$){end_of_default})", text)
    return "".join(prose(part) if index % 2 else hidden(part) for index, part in enumerate(parts))


def prose(text: str) -> str:
    """For what is public by nature, such as a tool's name: only what looks like a key goes."""
    return re.sub(f"{WORD}=*", _unless_generated, text)


def key(text: str) -> str:
    """Where a space or a colon is missing, as in `{TOKEN:abc}`, a value becomes a part of its key."""
    if re.fullmatch(_REFERENCE, text):
        return value(text)
    name, *rest = re.split(r"([:=]\s*)", text, maxsplit=1)
    parts = re.split(r"(\s+)", name)
    is_value = False
    for index in range(0, len(parts), 2):
        word = parts[index]
        parts[index] = prose(word) if not is_value and re.fullmatch(_KEY_WORD, word) else hidden(word)
        is_value = is_value or bool(re.fullmatch(_VARIABLE_NAME, word)) or names_credential(word)
    return "".join(parts) + (rest[0] + value(rest[1]) if rest else "")


def words(command_line: Iterable[str]) -> Iterator[str]:
    before = ""
    for text in command_line:
        yield argument(text, before)
        before = text


def argument(text: str, before: str = "") -> str:
    """One argument, which may be a whole command line for a shell. `before` is the one that it follows."""
    parts = re.split(r"(\s+)", text)
    for index in range(0, len(parts), 2):
        word = parts[index]
        if _announces_secret(before) and not re.fullmatch(r"--[a-z-]+(?:=.*)?", word):
            return "".join(parts[:index]) + value("".join(parts[index:]))  # nothing tells where it ends
        parts[index], before = _word(word, before), word
        if "=" in word and parts[index].endswith(MASK):  # as in `PASSWORD=two words`
            return "".join(parts[: index + 1]) + value("".join(parts[index + 1 :]))
    return "".join(parts)


def _announces_secret(word: str) -> bool:
    if word.startswith("-"):
        return "=" not in word and names_credential(word)
    is_open = word.endswith(":") or word.count('"') % 2 == 1 or word.count("'") % 2 == 1
    return is_open or (word.isalpha() and names_credential(word)) or word.lower() in _SCHEMES


def _word(word: str, before: str) -> str:
    if len(word) > 1000:
        return hidden(word)
    if url := re.fullmatch(_URL, word):
        return _url(url)
    if setting := re.fullmatch(r"(-{0,2}[A-Za-z][\w.-]{0,60})(=(?!=)|:$)(.*)", word):
        name, sign, rest = setting.groups()
        if looks_generated(name) or (sign == "=" and not rest and not name.startswith("-")):
            return hidden(word)  # the padding of Base64
        is_option = name.startswith("--") and not names_credential(name)
        return name + sign + (_word(rest, name) if is_option else value(rest))
    if re.fullmatch(_FLAG, word):
        return prose(word)
    name = re.sub(_DIGEST, "", word)
    return prose(name) + word[len(name) :] if _is_known_shape(name, before) else value(word)


def _is_known_shape(word: str, before: str) -> bool:
    filled = re.sub(rf"^(?:{_REFERENCE})(?=/)", "~", word)
    filled = re.sub(_REFERENCE, "x", filled)
    if looks_generated(re.sub(r"[/+]", "-", word)) and not re.search(r"\.[a-z]{1,7}$", word):
        return False
    if re.fullmatch(_PACKAGE, filled) or re.fullmatch(_PATH, filled):
        return True
    if before in MAY_TAKE_PASSWORD or filled != word:
        return False
    if re.fullmatch(_COMPOUND, word):
        return "mcp" in word or not names_credential(word)
    return bool(re.fullmatch(_PLAIN, word))


def _url(url: re.Match[str]) -> str:
    user, rest = url["user"] or "", url["rest"] or ""
    start = url["scheme"] + (value(user[:-1]) + "@" if user else "") + prose(url["host"])
    path = re.sub(_DIGEST, "", rest)
    if url["scheme"].startswith("git") and re.fullmatch(r"[\w./@#-]*", path):  # a package, by its repository
        return start + prose(path) + rest[len(path) :]
    usual = re.match(_USUAL_PATH, rest)
    kept = usual.end() if usual else 0
    return start + rest[:kept] + value(rest[kept:])


def _unless_generated(word: re.Match[str]) -> str:
    return hidden(word[0]) if looks_generated(word[0]) else word[0]
