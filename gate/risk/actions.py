"""Finds the verbs in a name or a sentence, and what class each has with the nouns around it."""

from collections.abc import Iterable, Iterator, Mapping

from gate.risk.lexicon import Words, vocabulary

Evidence = tuple[str, str]  # a class, and the clause that explains it


def name_verbs(words: Words) -> list[str]:
    """The verbs of a name, which may be `list_runs`, `runs_list` or `get_or_create_run`."""
    known = vocabulary()
    spots = [i for i, word in enumerate(words) if word in known.verbs]
    if not spots:
        return []
    verbs = [words[i] for i in spots]
    first, ending = verbs[0], verbs[-1:] if spots[-1] == len(words) - 1 else []
    plain = [v for v in verbs if v in known.firm and (known.verbs[v] != "read" or v in known.sets["asking"])]
    if first in known.sets["asking"]:
        # In `get_login_stats` the second verb only describes the noun. A grave verb never gets that benefit.
        chosen = [first, *(verb for verb in verbs if verb in known.sets["grave"] and known.verbs[verb] != "payment")]
        if first in known.sets["nounlike"]:  # as in `list_clear` and `list_add_item`
            chosen += ending + [verb for verb in verbs[1:2] if verb in known.sets["changing"]]
    elif plain:
        # `cancel_run` runs nothing. `run_show_version` might, and calling it a read would hide that.
        alarming = ("delete",) if known.verbs[plain[0]] != "read" else ("delete", "execute", "payment", "credential")
        chosen = plain + [verb for verb in (first, *ending) if known.verbs[verb] in alarming]
    elif spots[0] == 0 and known.verbs[first] != "read":
        chosen = [first, *ending]
    else:
        chosen = verbs
    for i in spots:
        if i and words[i - 1] in known.sets["joiners"]:
            chosen += [first, words[i]]
    return list(dict.fromkeys(chosen))


def sentence_verbs(words: Words) -> tuple[list[str], Words]:
    """The verb that opens a sentence and those joined to it ("Lists, adds or removes tags"), and what follows."""
    known = vocabulary()
    sets = known.sets
    start = next((i for i, w in enumerate(words) if w not in sets["fillers"] and not w.endswith("ly")), len(words))
    if start == len(words) or known.forms.get(words[start]) not in known.verbs:
        return [], ()
    verbs, end = [known.forms[words[start]]], start + 1
    for i in range(end + 1, len(words)):
        if words[i - 1] in sets["clause_starts"]:
            break
        verb = known.forms.get(words[i], "")
        if verb in known.verbs and (words[i - 1] in sets["joiners"] or words[i - 1] in ("permanently", "also")):
            adjacent = i <= end + 2
            if adjacent or verb in known.firm:
                verbs.append(verb)
            end = i + 1 if adjacent else end
    return verbs, words[end:]


def weigh(verb: str, words: Words, context: Mapping[str, str], source: str, nearby: Words = ()) -> Iterator[Evidence]:
    """What `verb` does to the nouns in `words`. `nearby` is what follows the same verb in the description."""
    known = vocabulary()
    sets = known.sets
    nouns = [known.forms.get(word, word) for word in words if word != verb]
    heads = heads_of(nouns)
    risk = {"harmless": "write", "admin": "admin", "execute": "execute"}.get(context.get(verb, ""), known.verbs[verb])
    if verb in sets["running"]:
        risk = _what_runs(heads | heads_of(nearby), context)
    elif verb in sets["answering"] and nouns and nouns[-1] in sets["answer"]:
        risk = "read"
    elif verb in sets["doubtful"] and verb in words and ("into" in nearby or heads & (sets["money"] | sets["access"])):
        risk = "write"
    yield risk, f'{source} has the verb "{verb}"'
    if risk == "payment":
        return  # Paying with a token, or from an account, is still paying.
    for noun in sorted(heads) if risk == "read" else dict.fromkeys(nouns):
        if noun not in known.forms or (special := context.get(noun)) == "harmless":
            continue
        head, clause = noun in heads, f'{source} has "{verb}" with "{noun}"'
        if head and (noun in sets["secret"] or special in ("credential", "secret")) and verb not in sets["judging"]:
            yield "credential", clause
        if risk == "read" or verb in sets["mild"]:
            continue
        if noun in sets["access"] or noun in sets["money"]:
            yield "admin" if noun in sets["access"] else "payment", clause
        if head and (risk != "delete" or noun in sets["principal"]):
            if noun in sets["governed"] or special in ("admin", "payment"):
                yield "payment" if special == "payment" else "admin", clause
            runnable = noun in sets["code"] or special == "execute"
            if (runnable and verb in sets["starting"]) or (noun in sets["job"] and verb in sets["launching"]):
                yield "execute", clause


def _what_runs(heads: set[str], context: Mapping[str, str]) -> str:
    sets = vocabulary().sets
    if not sets["code"].isdisjoint(heads):
        return "execute"
    if any(noun in sets["money"] or context.get(noun) == "payment" for noun in heads):
        return "payment"
    return "write" if sets["chore"] & heads else "read" if sets["inquiry"] & heads else "execute"


def heads_of(words: Iterable[str]) -> set[str]:
    """The things acted on: the last noun before each "and", up to the first preposition."""
    forms, sets = vocabulary().forms, vocabulary().sets
    heads, last = set(), ""
    for word in words:
        if last and (word in sets["prepositions"] or word in sets["clause_starts"] or word == ","):
            break
        if word in sets["joiners"]:
            heads.add(last)
        elif len(word) > 1 and forms.get(word) not in sets["trailers"] and not word.isdigit():
            last = forms.get(word, word)
    return heads | {last}
