"""Recognising credentials."""

import re
from collections.abc import Iterator

REFERENCE = r"\$\{[^}]{0,200}\}|(?<!\w)\$[A-Z_][A-Z0-9_]*\b"

_CREDENTIAL_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credential|authorization|bearer|cookie|apikey|accesskey|privatekey"
    r"|(?<![a-z])(?:keys?|pass|pwd|pat|auth|jwt|sig|signature|dsn|session|connection.?string)(?![a-z])"
)
_NOT_ITS_VALUE = (
    r"(?<![a-z])(?:file|path|dir|ur[il]|type|mode|method|name|var|limit|endpoint|timeout|enabled|disabled|required"
    r"|provider|scheme|strategy|backend|stor(?:e|age)|source|location|region|domain|host|port|scopes?|audience|issuer"
    r"|algorithm|format|prefix|length|size|count|ttl|expiry|lifetime|interval|seconds|minutes|ms)$|^max.|tokens$"
)
_CHOICES = ("true", "false", "none", "oauth", "oauth2", "basic", "bearer", "token", "jwt", "auto", "required")
_TOKEN = (
    r"(?<![\w-])(?:(?:sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|ntn|npm|hf|pat|sbp|lin_api|tvly)[-_][\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{10,}\.[\w.-]{10,})"
)
# The value follows a name: `--api-key=V`, `?token=V`, `"password": "V"`, `Authorization: Bearer V`.
_NAMED = (
    r"""(?<![\w.-])([\w.-]{1,60})\\?["']?(?:=|:(?!//) ?)"""
    r"""(?=\\?["']?(?:(?i:bearer|basic|token) )?([^\s"'&;,\\]{1,4096}))"""
)


# In a command line, or in a list of arguments that was written as one text.
_AFTER_FLAG = r"""(?<![\w-])(--[\w-]{1,60})(?: +|["'], ?)["']?(?=([^\s"']{1,4096}))"""


def names_credential(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200]).lower()
    return bool(re.search(_CREDENTIAL_WORD, words)) and not re.search(_NOT_ITS_VALUE, words)


def credentials_in(text: str, name: str = "") -> Iterator[str]:
    """The literal credentials in a setting's value. `name` is its key, or the flag before it."""
    found = []
    if name and names_credential(name) and not re.match(r"--|-\w{1,2}$", text):
        found.append(re.sub(r"(?i)^(?:bearer|basic|token) +", "", text))
    if len(text) > 16:
        found += re.findall(_TOKEN, text)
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
        if value and not re.search(REFERENCE, value) and value.lower() not in _CHOICES:
            yield value


def without_value(key: str) -> str:
    name, *rest = re.split("([:=])", key, maxsplit=1)
    return f"{name}{rest[0]}***" if rest and (name.isupper() or names_credential(name)) else key
