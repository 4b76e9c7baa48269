"""Finding the credentials in a config, and quoting it without them."""

import re
from collections.abc import Iterator, Sequence

from gate.secrets import masking
from gate.secrets.shapes import ISSUED_TOKEN, is_identifier, looks_generated, names_credential

_REFERENCE = r"\$\{[^}]{0,200}\}|(?<!\w)\$[A-Z_][A-Z0-9_]*\b"
_PREFIXED_REFERENCE = r"\$?\{(?:env|file|input):(?:(?!:-)[^{}]){1,200}\}"  # OpenCode writes no dollar

_CHOICES = ("true", "false", "none", "oauth", "oauth2", "basic", "bearer", "token", "jwt", "auto", "required")
# The value follows a name: `--api-key=V`, `?token=V`, `"password": "V"`, `Authorization: Bearer V`.
_NAMED = (
    r"""(?<![\w.-])([\w.-]{1,60})\\?["']?(?:=|:(?!//) ?)"""
    r"""(?=\\?["']?(?:(?i:bearer|basic|token) )?([^\s"'&;,\\]{1,4096}))"""
)
# In a command line, or in a list of arguments that was written as one text.
_AFTER_FLAG = r"""(?<![\w-])(--[\w-]{1,60})(?: +|["'], ?)["']?(?=([^\s"']{1,4096}))"""
_PASSWORDS_IN_ADDRESSES = (
    r"://[^/\s:@]{0,200}:(?!\d+/)([^\s@]{1,200})@",
    r"(?<![\w.-])[\w.-]{1,60}:(\S{1,200})@(?:tcp|unix)\(",  # MySQL's driver for Go
    r"jdbc:oracle:\w+:\w+/(\S{1,200})@",
)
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
    text = re.sub(_PREFIXED_REFERENCE, "${}", text)  # or its colon would be taken for one before a password
    found = []
    if name and names_credential(name) and not re.match(r"--|-\w{1,2}$", text):
        found.append(re.sub(r"(?i)^(?:bearer|basic|token) +", "", text))
    if len(text) > 16:
        found += re.findall(ISSUED_TOKEN, text)
    if _is_bare_key(text, name):
        found.append(text)
    if any(separator in text for separator in ":= ,"):
        found += [*_after_names(text), *_in_addresses(text)]
    for value in found:
        if value and not re.search(_REFERENCE, value) and value.lower() not in _CHOICES:
            yield value


def _after_names(text: str) -> Iterator[str]:
    pairs = [*re.findall(_NAMED, text), *re.findall(_AFTER_FLAG, text)]
    if whole := re.fullmatch(r"([\w.-]{1,60})=(\S+)", text):
        pairs.append(whole.groups())
    return (value for name, value in pairs if names_credential(name))


def _in_addresses(text: str) -> Iterator[str]:
    for pattern in _PASSWORDS_IN_ADDRESSES:
        yield from re.findall(pattern, text)
    # A user with no password is a token to a web service, and a plain name such as `git` to anything else.
    for is_web, user in re.findall(r"(https?)?://([^/\s]+)@", text):
        if is_web or not user.isalpha():
            yield user.partition(":")[2] or user
    if text.startswith(("http://", "https://")):  # some services take their key as a part of the path
        yield from re.findall(r"[?&]code=([^&#]+)", text)
        parts = re.findall(r"[/=]([\w-]{20,})(?=[/?&]|$)", text)
        yield from (part for part in parts if len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", part)) > 3)


def possible_passwords(argument: str, flag: str) -> Iterator[str]:
    """What only the program can tell from a harmless value: after `-p` may stand a password, a port or a package."""
    if attached := re.fullmatch(r"-p(\S{4,})", argument):
        flag, argument = "-p", attached[1]
    if flag in masking.MAY_TAKE_PASSWORD and masking.MASK in masking.argument(argument, flag):
        yield argument
        if flag in ("-u", "--user"):
            yield argument.partition(":")[2]
    if cookies := re.match(r"(?is)cookie:(.*)", argument):
        yield from re.findall(r"=([^;\s]+)", cookies[1])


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
