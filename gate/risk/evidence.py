"""Collects what each part of a tool's definition says about its class."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from gate.risk.actions import Evidence, heads_of, name_verbs, sentence_verbs, weigh
from gate.risk.lexicon import MAX_NAME, Words, name_words, prose_words, vocabulary
from gate.risk.parameters import from_parameters
from gate.risk.profile import ServerProfile, description, hint

# What can precede the first verb: bullets, "[API]", "Vendor |", "Purpose:" or "WARNING:".
_LEAD_IN = re.compile(r"[\W\d]*(?:(?:[\w -]{1,20}\]|[\w ]{1,20} \||(?:Purpose|[A-Z]{4,20})\W{0,2}:)[\W\d]*)?")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")


def collect(tool: Mapping[str, Any], server: ServerProfile) -> list[Evidence]:
    """All the evidence, the plainest first. There is always some."""
    known = vocabulary()
    name = name_words(tool["name"][:MAX_NAME])
    if len(name) > 1 and name[0] == server.prefix:
        name = name[1:]
    text = _LEAD_IN.sub("", description(tool), count=1)
    opening = prose_words(_SENTENCE_END.split(text[:200], maxsplit=1)[0])
    described, rest = sentence_verbs(opening)
    verbs = name_verbs(name)
    if described and all(known.verbs[verb] == "read" for verb in described):
        verbs = [verb for verb in verbs if not _is_noun(verb, name, described[0], rest)]
    found: list[Evidence] = []
    for verb in verbs:
        found += weigh(verb, name, server.context, "its name", rest if verb in described else ())
    last = known.forms.get(name[-1]) if name and (opening or len(name) == 1) else None
    if not verbs and last in known.sets["information"] and known.sets["producing"].issuperset(described):
        found.append(("read", f'its name has no verb and ends in "{last}"'))
    else:
        found += _from_opening(described, rest, name, verbs, server)
    reads = {risk for risk, _ in found} == {"read"}
    # "Ask" and "verify" can hide a purchase or a login. Only the likes of "get" in the name make a read plain.
    plain = reads and not known.sets["asking"].isdisjoint(verbs)
    found += _from_asides(opening, reads and not plain)
    found += _exposed(name, opening, reads, server)
    if reads and _opens_with_own_verb(name, opening):
        found.append(("unknown", "its name starts with a verb that the classifier does not know"))
    if reads or not found or not known.sets["vague"].isdisjoint(verbs):
        found += _from_details(text, name, reads, server)
    found += from_parameters(tool.get("inputSchema"), name, opening, found, plain, server.context)
    if len(tool["name"]) > MAX_NAME or not tool["name"].isascii():
        found.append(("unknown", "its name is too long, or not ASCII, so it may hide a verb"))
    if {risk for risk, _ in found} - {"read", "unknown"} == {"write"}:
        found += _from_change(verbs or described[:1], name, opening, rest, server)
    # Servers mark any change as destructive, typing and clicking too, so the hint cannot tell a write from a delete.
    if hint(tool, "destructiveHint") is True and not server.blanket_hints:
        found.append(("write" if found else "delete", "its server marks it as destructive"))
    elif found and hint(tool, "readOnlyHint") is False and not server.blanket_hints:
        found.append(("write", "its server marks it as not read-only"))
    return found or [("unknown", "nothing in its definition says what it does")]


def _is_noun(verb: str, name: Words, reading: str, what: Words) -> bool:
    """Whether "Gets the build status" shows that `build_status` builds nothing."""
    known = vocabulary()
    risk = known.verbs[verb]
    if verb in known.firm or risk in ("read", "delete"):
        return False
    named = verb in map(known.forms.get, what)
    if risk == "write":
        return named or reading in name
    # "Returns the charge" could also describe `charge_card`, so the name has to agree.
    return named and (reading in name or known.forms.get(name[-1]) in known.sets["information"])


def _from_opening(
    verbs: list[str], rest: Words, name: Words, named: list[str], server: ServerProfile
) -> Iterator[Evidence]:
    known = vocabulary()
    sets = known.sets
    reads = all(known.verbs[verb] == "read" for verb in named)
    if not reads and sets["vague"].isdisjoint(named):
        verbs = verbs[:1]  # The others tend to be details, as in "Update a page and remove its tags".
    for verb in verbs:
        risk = known.verbs[verb]
        if named and verb in sets["running"] and sets["code"].isdisjoint(map(known.forms.get, rest)):
            continue
        if named and reads and (verb in sets["producing"] or verb in sets["answering"]):
            continue  # "Generates a link" is how many tools that only read describe themselves.
        if not named or (reads and risk != "read"):
            yield from weigh(verb, name, server.context, "its description", rest)
        for item in weigh(verb, rest, server.context, "its description"):
            repeats_name = verb in named and item[0] == "write"
            if not repeats_name and (not (named and reads) or item[0] in (risk, "credential")):
                yield item


def _from_change(
    verbs: list[str], name: Words, opening: Words, rest: Words, server: ServerProfile
) -> Iterator[Evidence]:
    """Signs that a change is more than a `write`. The graver the server's domain, the less excuses it."""
    known = vocabulary()
    sets = known.sets
    named = [noun for noun in map(known.forms.get, name) if noun and server.context.get(noun) != "harmless"]
    heads = heads_of(word for word in name if word not in verbs[:1]) - {""} or heads_of(rest)
    content, system = heads & sets["content"], sets["system"].intersection(named)
    routine = heads & sets["paperwork"] or (not system and (heads & sets["stored"] or sets["clerical"] & {*verbs[:1]}))
    domain = () if routine else server.context.values()
    if alarms := sets["alarming"].intersection(named) | sets["warning"].intersection(named + list(opening)):
        yield "unknown", f'it makes a change and mentions "{min(alarms)}"'
    elif "admin" in domain:
        yield "admin", "it makes a change on a server that manages infrastructure or access"
    elif system and not content:
        yield "admin", f'it makes a change and its name has "{min(system)}"'
    elif "execute" in domain or (not content and ("payment" in domain or "credential" in domain)):
        yield "unknown", "it makes a change on a server that handles money, secrets or a shell"
    elif not content and (switches := sets["switching"].intersection(verbs)):
        yield "unknown", f'it has the verb "{min(switches)}", and what it changes may be a setting'
    elif not (server.ordinary or routine or heads & sets["generic"] or sets["everyday"].intersection(verbs)):
        yield "unknown", "it changes something unfamiliar, on a server that is not about ordinary content"


def _from_asides(opening: Words, doubtful: bool) -> Iterator[Evidence]:
    """A danger given as the means, "by paying a fee", or after a doubtful read, "Verifies the code and signs in"."""
    known = vocabulary()
    for before, word in pairwise(opening):
        verb = known.forms.get(word, "") if doubtful and before in ("and", "/", "then") else ""
        if before in known.sets["means"] and word.endswith("ing"):
            verb = min({word[:-3], word[:-3] + "e"} & known.sets["grave"] - known.sets["running"], default="")
        if verb and known.verbs.get(verb, "read") not in ("read", "write"):
            yield known.verbs[verb], f'its description has the verb "{verb}"'


def _exposed(name: Words, opening: Words, reads: bool, server: ServerProfile) -> Iterator[Evidence]:
    """Secrets that come along with what a tool reads or changes."""
    known = vocabulary()
    for noun in map(known.forms.get, name if known.sets["judging"].isdisjoint(name) else ()):
        if noun in known.sets["secret"] and server.context.get(noun) != "harmless":
            yield "unknown", f'its name mentions "{noun}"'
    if known.sets["negations"].isdisjoint(opening):
        along = False
        for word in opening:
            if noun := known.forms.get(word):
                along = along or noun in known.sets["including"]
                secret = noun in known.sets["secret" if along else "plain_secret"] and (along or not reads)
                secret = secret and server.context.get(noun) != "harmless"
                if secret or (reads and server.context.get(word) == "exposed"):
                    yield "credential", f'its description mentions "{noun}"'


def _opens_with_own_verb(name: Words, opening: Words) -> bool:
    """Whether `frob_logs` is described as "Frob the logs", which shows a verb that the vocabulary lacks."""
    if not name or len(opening) < 2 or opening[0] in vocabulary().forms:
        return False
    return opening[0] == f"{name[0]}s" or (opening[0] == name[0] and opening[1] in vocabulary().sets["articles"])


def _from_details(text: str, name: Words, reads: bool, server: ServerProfile) -> Iterator[Evidence]:
    """Dangerous actions further into a description: "Also deletes it", or a list of operations."""
    known = vocabulary()
    if reads and known.admissions.isdisjoint(text.lower().replace(",", " ").replace(".", " ").split()):
        return
    for sentence in _SENTENCE_END.split(text):
        words = prose_words(sentence)
        if not known.sets["negations"].isdisjoint(words):
            continue
        entries = [known.forms.get(word, "") for word in words]
        verbs = entries if not reads else [] if known.admissions.isdisjoint(words) else sentence_verbs(words)[0]
        if not reads and not known.sets["loss"].isdisjoint(entries):
            yield "delete", "its description warns that data is lost"
        if reads and known.sets["holding"].intersection(entries) and known.sets["plain_secret"].intersection(entries):
            yield "credential", "its description says that it returns a secret"
        for verb in dict.fromkeys(verbs):
            if verb in known.sets["grave"] and (
                known.verbs[verb] != "execute" or known.sets["code"].intersection(entries)
            ):
                yield from weigh(verb, name, server.context, "its description", words)
