"""Finding the credentials in a config, and quoting it without them."""

import re
from collections.abc import Iterator, Sequence

from gate.secrets import masking
from gate.secrets.shapes import ISSUED_TOKEN, is_identifier, looks_generated, names_credential

_REFERENCE = r"\$\{[^}]{0,200}\}|(?<!\w)\$[A-Z_][A-Z0-9_]*\b"

_CHOICES = ("true", "false", "none", "oauth", "oauth2", "basic", "bearer", "token", "jwt", "auto", "required")
# The value follows a name: `--api-key=V`, `?token=V`, `"password": "V"`, `Authorization: Bearer V`.
_NAMED = (
    r"""(?<![\w.-])([\w.-]{1,60})\\?["']?(?:=|:(?!//) ?)"""
    r"""(?=\\?["']?(?:(?i:bearer|basic|token) )?([^\s"'&;,\\]{1,4096}))"""
)
# In a command line, or in a list of arguments that was written as one text.
_AFTER_FLAG = r"""(?<![\w-])(--[\w-]{1,60})(?: +|["'], ?)["']?(?=([^\s"']{1,4096}))"""
_NAMES_IDENTIFIER = (
    r"(?i)(?:id|ref|rev|sha\d*|hash|commit|digest|checksum|project|account|tenant|org|workspace|database|folder|model)$"
)
_PLACEHOLDER = (
    r"<[^<>]*>|\[[a-z _-]*\]|\{+[\w .-]*\}+|%\w+%|__[a-z_]+__"
    r"|(?:[a-z0-9]{1,10}[_-]){0,3}(?:[x_-]{3,}|\*{3,}|\.{3}|…|0{6,})"
)
# Plain words with one of these among them ask for a credential, and are none.
_ASKING_WORDS = (
    r"your|here|change-?(?:me|it|this)|replace(?:-?me)?|insert|enter|paste|placeholder|example|sample|dummy|fake|todo"
    r"|tbd|redacted|fixme"
)
_ONLY_ITS_NAME = r"(?:(?:my|api|access|secret|auth|personal|bearer)-?)+(?:key|token)"


def credentials_in(text: str, name: str = "") -> Iterator[str]:
    """The literal credentials in a setting's value. `name` is its key, or the flag before it."""
    found = []
    if name and names_credential(name) and not re.match(r"--|-\w{1,2}$", text):
        found.append(re.sub(r"(?i)^(?:bearer|basic|token) +", "", text))
    if len(text) > 16:
        found += re.findall(ISSUED_TOKEN, text)
    if _is_bare_key(text, name):
        found.append(text)
    if ":" in text or "=" in text or " " in text or "," in text:
        found += [value for key, value in re.findall(_NAMED, text) if names_credential(key)]
        found += [value for flag, value in re.findall(_AFTER_FLAG, text) if names_credential(flag)]
        if (whole := re.fullmatch(r"([\w.-]{1,60})=(\S+)", text)) and names_credential(whole[1]):
            found.append(whole[2])
        found += re.findall(r"://[^/\s:@]{0,200}:(?!\d+/)([^\s@]{1,200})@", text)
        # A user with no password is a token to a web service, and a plain name such as `git` to anything else.
        users = re.findall(r"(https?)?://([^/\s]+)@", text)
        found += [user.partition(":")[2] or user for web, user in users if web or not user.isalpha()]
        if text.startswith(("http://", "https://")):  # some services take their key as a part of the path
            parts = re.findall(r"[/=]([\w-]{20,})(?=[/?&]|$)", text)
            found += re.findall(r"[?&]code=([^&#]+)", text)
            found += [part for part in parts if len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", part)) > 3]
    for value in found:
        if value and not re.search(_REFERENCE, value) and value.lower() not in _CHOICES:
            yield value


def _is_bare_key(text: str, flag: str) -> bool:
    """A path, a package, an image and a commit of a repository all have punctuation that a key has not."""
    if not re.fullmatch(r"\w[\w+-]{19,}={0,2}", text, re.ASCII) or not looks_generated(text):
        return False
    # After a flag that does not name a credential, it may well be the identifier of something.
    return not flag or (flag.startswith("-") and not (re.search(_NAMES_IDENTIFIER, flag) or is_identifier(text)))


def is_placeholder(value: str) -> bool:
    """Whether it only marks where a credential belongs, as `YOUR_API_KEY`, `<token>` and `xxx` do."""
    if len(value) > 100:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.]+", "-", value.strip()).lower()
    asks = re.fullmatch(r"[a-z-]+(?:\d{1,3}[a-z-]*)?", words) and re.search(rf"\b(?:{_ASKING_WORDS})\b", words)
    is_marker = re.fullmatch(_PLACEHOLDER, value.strip().lower()) or re.fullmatch(_ONLY_ITS_NAME, words)
    return bool(asks or is_marker) and not any(map(looks_generated, re.findall(r"[A-Za-z0-9]+", value)))


def shown_key(key: object) -> str:
    """A mapping's key for a report."""
    return masking.starred(masking.key(str(key)))


def shown_words(words: Sequence[str]) -> list[str]:
    """A command line for a report, with `***` for all that is not known to be safe."""
    return [masking.starred(word) for word in masking.words(words)]
