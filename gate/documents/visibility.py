"""How much of a value may be shown, by where it stands. A place that is not listed here may hold a secret."""

import re
from enum import IntEnum

from gate.model.document import Route
from gate.secrets import masking
from gate.secrets.credentials import credentials_in
from gate.secrets.shapes import names_credential


class Visibility(IntEnum):
    SECRET = 0  # only references to variables
    UNKNOWN = 1  # switches and small numbers too
    COMMAND = 2  # what is known to be safe in a command line
    PUBLIC = 3  # all but what looks like a credential


def _keys(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Keys are compared without case or punctuation. The keys below these are names that the user chose.
_BY_NAME = _keys("mcpservers servers mcp platformtoolsets rules profiles projects")
_COMMAND = _keys(
    "command args cwd url httpurl serverurl servercommand envfile sslverify headershelper httpheadershelper"
    " additionaldirectories"
)
_PUBLIC = _BY_NAME | _keys(
    "type transport protocol lifecycle trust description name enabled disabled agent sampling elicitation model"
    " loglevel resources prompts events permissions permission permissionmode ask defaultmode servername envvars"
    " bearertokenenvvar approvalmode approvalpolicy sandboxmode"
    " jobs plugins general mcpallowlist mcpname toolname decision"
    " hermes extends configs path host risks except together sets origins inventory launch smoke waivers rule reason"
    " server field config until upgrade"
)
_FILTER = r"tool(?:set)?s?$|^(?:includ|exclud|allow|disallow|den[iy]|block|forbid|enabled|disable|platform)|approv"
_HOLDS_SECRETS = r"env|header|vars|variables|auth|cert|arguments"
_SWITCH = r"(?i)true|false|yes|no|on|off|null|~|oauth|allow|ask|deny"


def is_known(key: str) -> bool:
    return _of_key(key) > Visibility.UNKNOWN


def visibility(route: Route) -> Visibility:
    """The least that any key on the way allows."""
    least, is_name = Visibility.PUBLIC, False
    for key in (step for step in route if isinstance(step, str) and step != "<<"):
        if not is_name:
            least = min(least, _of_key(key))
        elif key == route[-1] or _plain(key) in _COMMAND:  # a server's own key may have slipped up among the names
            least = min(least, Visibility.COMMAND if _of_key(key) > Visibility.SECRET else Visibility.SECRET)
        is_name = not is_name and _plain(key) in _BY_NAME
    return least if route else Visibility.UNKNOWN


def masked(text: str, allowed: Visibility, before: str) -> str:
    """`before` is the item that it follows in a list."""
    if allowed is Visibility.PUBLIC:
        return _public(text)
    if allowed is Visibility.COMMAND:
        return text if re.fullmatch(_SWITCH, text) else masking.argument(text, before)
    is_number = allowed is Visibility.UNKNOWN and re.fullmatch(r"-?[0-9]{1,6}(?:\.[0-9]{1,3})?", text)
    return text if is_number or re.fullmatch(_SWITCH, text) else masking.value(text)


def _plain(key: str) -> str:
    return re.sub(r"[^a-z]", "", key[:60].lower())


def _of_key(key: str) -> Visibility:
    plain = _plain(key)
    if key.isupper():
        return Visibility.SECRET
    if plain in _COMMAND:
        return Visibility.COMMAND
    if plain in _PUBLIC:
        return Visibility.PUBLIC
    if names_credential(key) or re.search(_HOLDS_SECRETS, plain):
        return Visibility.SECRET
    return Visibility.PUBLIC if re.search(_FILTER, plain) else Visibility.UNKNOWN


def _public(text: str) -> str:
    for credential in sorted(set(credentials_in(text)), key=len, reverse=True):
        text = text.replace(credential, masking.hidden(credential))
    # A permission rule, such as `Bash(mysql -pabc)`, holds a command line.
    if rule := re.fullmatch(r"(?s)(\w+\()(.*?)((?::?\*)?\))", text):
        text = rule[1] + masking.argument(rule[2]) + rule[3]
    return masking.prose(re.sub(r"(?<=:-)[^}]+", lambda default: masking.hidden(default[0]), text))
