"""What a credential is called, and what one looks like."""

import re

_CREDENTIAL_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credential|authorization|bearer|cookie|apikey|accesskey|privatekey"
    r"|(?<![a-z])(?:keys?|pass|pwd|pat|auth|jwt|sig|signature|dsn|session|connection.?string)(?![a-z])"
)
_NOT_ITS_VALUE = (
    r"(?<![a-z])(?:file|path|dir|ur[il]|type|mode|method|name|var|limit|endpoint|timeout|enabled|disabled|required"
    r"|provider|scheme|strategy|backend|stor(?:e|age)|source|location|region|domain|host|port|scopes?|audience|issuer"
    r"|algorithm|format|prefix|length|size|count|ttl|expiry|lifetime|interval|seconds|minutes|ms)$|^max.|tokens$"
)
ISSUED_TOKEN = (
    r"(?<![\w-])(?:(?:sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|ntn|npm|hf|pat|sbp|lin_api|tvly)[-_][\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{10,}\.[\w.-]{10,})"
)
WORD = r"[\w+-]{12,}(?:\.[\w-]{10,})*"  # one that is long enough to be a key
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


def names_credential(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200]).lower()
    return bool(re.search(_CREDENTIAL_WORD, words)) and not re.search(_NOT_ITS_VALUE, words)


def looks_generated(word: str) -> bool:
    """Whether a machine made it up, as with a key, and not a person, as with `listObjectsV2` or `hf_model_search`."""
    if len(word) < 12:
        return False
    if re.search(_UUID, word) or (re.search(ISSUED_TOKEN, word) and re.search(r"[A-Z0-9]|[a-z]{16}", word)):
        return True
    runs = re.findall(r"[A-Za-z0-9]{12,}", word)
    if re.search(r"[a-z][A-Z]", word):  # Base64 has separators in it by chance
        runs.append(re.sub(r"[^A-Za-z0-9]", "", word))
    return any(map(_is_jumble, runs))


def is_issued_token(word: str) -> bool:
    """Whether it has the prefix of a service's tokens, and cannot be a name such as `hf_model_search_v2`."""
    return bool(re.match(ISSUED_TOKEN, word)) and any(map(_is_jumble, re.findall(r"[A-Za-z0-9]{12,}", word)))


def holds_issued_token(text: str) -> bool:
    return any(map(is_issued_token, re.findall(WORD, text)))


def is_identifier(word: str) -> bool:
    """Whether it may as well be a commit, a digest or an id as a key."""
    return bool(re.fullmatch(rf"[0-9a-f]+|{_UUID}", word))


def _is_jumble(run: str) -> bool:
    syllables = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run)
    turns = re.findall(r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])", run)
    vowels = re.findall(r"(?i)[aeiouy]", run)
    is_hex = re.search(r"[0-9]{12}|[0-9a-f]{20}|[0-9A-F]{20}", run)
    is_unspeakable = len(run) >= 14 and (len(run) < 2.8 * len(syllables) or len(run) > 5 * len(vowels) + 3)
    return len(set(run)) > 4 and (bool(is_hex) or len(turns) >= 5 or is_unspeakable)
