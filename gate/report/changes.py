"""Changes to definitions: which of them a report shows, and each in words."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate.basics.phrases import code, count, names, one_line, shorten
from gate.basics.values import canonical, mapping
from gate.model.finding import ABSENT, Change, ChangeKind, Finding
from gate.report.detail import Detail
from gate.report.word_diff import Mark, Run, word_diff

_MANY = 3  # a change that this many tools share is said once
_PARAMETERS = "inputSchema.properties."
_CHARACTERS_A_RUN = 10  # so that a text with countless small changes has an end too


class Row(NamedTuple):
    """The changes of one tool, or those that several tools share."""

    tools: tuple[str, ...]
    shown: list[Change]
    folded: list[Change]

    def title(self, of_all: int, detail: Detail) -> str:
        if len(self.tools) == 1:
            return code(self.tools[0])
        if len(self.tools) == of_all:
            return f"all {of_all:,} changed tools"
        adds_parameter = any(change.adds_parameter for change in self.shown)
        return names(self.tools, detail.essentials if adds_parameter else detail.tools)


class _Placed(NamedTuple):
    change: Change
    tools: tuple[str, ...]


def rows(findings: Sequence[Finding], detail: Detail) -> list[Row]:
    """For the changed tools of one server. Rows with a new parameter come first."""
    placed = _merged(findings)
    shown = set(map(id, _chosen(placed, detail)))
    found: dict[tuple[str, ...], Row] = {}
    for one in sorted(placed, key=lambda one: (not one.change.adds_parameter, len(one.tools) > 1)):
        row = found.setdefault(one.tools, Row(one.tools, [], []))
        (row.shown if id(one) in shown else row.folded).append(one.change)
    return list(found.values())


def _merged(findings: Sequence[Finding]) -> list[_Placed]:
    alike: dict[str, list[tuple[Change, str]]] = {}
    for finding in findings:
        for change in finding.changes:
            alike.setdefault(canonical(change), []).append((change, str(finding.tool)))
    placed = []
    for same in alike.values():
        if len(same) >= _MANY:
            placed.append(_Placed(same[0][0], tuple(tool for _, tool in same)))
        else:
            placed += [_Placed(change, (tool,)) for change, tool in same]
    return placed


def _chosen(placed: Sequence[_Placed], detail: Detail) -> Iterator[_Placed]:
    """Every new parameter, and a few of each other sort, so that no sort crowds out another."""
    new_parameters: list[_Placed] = []
    shared: list[_Placed] = []
    wording: list[_Placed] = []
    others: list[_Placed] = []
    for one in placed:
        if one.change.adds_parameter:
            new_parameters.append(one)
        elif len(one.tools) > 1:
            shared.append(one)
        else:
            (wording if one.change.kind is ChangeKind.WORDING else others).append(one)
    shared.sort(key=lambda one: -len(one.tools))
    wording.sort(key=lambda one: one.change.field != "description")
    others.sort(key=lambda one: one.change.field.endswith(".required"))  # it mostly follows from other changes
    sorts = (shared, wording, others)
    all_fit = sum(map(len, sorts)) <= len(sorts) * detail.changes
    yield from new_parameters[: detail.essentials]
    for sort in sorts:
        yield from sort if all_fit else sort[: detail.changes]


def left_out(found: Sequence[Row], detail: Detail) -> str:
    """What to say of the folded changes of these rows."""
    number = sum(len(row.folded) for row in found)
    tools = dict.fromkeys(tool for row in found if row.folded for tool in row.tools)
    return f"and {count(number, 'more change')}, in {names(tools, detail.tools)}" if number else ""


def in_words(change: Change, most: int) -> list[Run]:
    """Like messages, the runs have names in backticks."""
    field, before, after = _field(change), change.before, change.after
    if change.adds_parameter:
        return [Run(f"new {field}{_parameter(after, most)}")]
    if _is_prose(change):
        runs = word_diff("" if before is ABSENT else before, "" if after is ABSENT else after, most)
        shown = runs[: most // _CHARACTERS_A_RUN]
        return [Run(f"{field}:"), *shown, *([Run("…")] if len(shown) < len(runs) else [])]
    if change._replace(before=after, after=before).adds_parameter:
        return [Run(f"removed {field}")]
    if after is ABSENT:
        return [Run(f"{field}: no longer {_value(before, most)}")]
    if before is ABSENT:
        return [Run(f"{field}: now {_value(after, most)}")]
    if isinstance(before, list) and isinstance(after, list) and (members := list(_members(before, after, most))):
        return [Run(f"{field}:"), *members]
    return [Run(f"{field}: {_value(before, most)} → {_value(after, most)}")]


def _field(change: Change) -> str:
    if change.field.startswith(_PARAMETERS):
        return f"parameter {code(change.field.removeprefix(_PARAMETERS))}"
    return f"parameter {code(change.field)}" if change.adds_parameter else code(change.field)


def _is_prose(change: Change) -> bool:
    texts = [side for side in (change.before, change.after) if side is not ABSENT]
    is_sentence = change.kind is ChangeKind.WORDING or (len(texts) == 2 and all(" " in str(text) for text in texts))
    return is_sentence and all(isinstance(text, str) for text in texts)


def _parameter(schema: Any, most: int) -> str:
    """What a reviewer needs to know of a new parameter."""
    known = mapping(schema)
    if not isinstance(description := known.get("description"), str):
        return f": {_value(schema, most)}"
    default = f" (default {_value(known['default'], most)})" if "default" in known else ""
    return f"{default}: {one_line(description, most)}"


def _members(before: list[Any], after: list[Any], most: int) -> Iterator[Run]:
    for own, other, mark in ((before, after, Mark.REMOVED), (after, before, Mark.ADDED)):
        others = set(map(canonical, other))
        if only := [member for member in own if canonical(member) not in others]:
            yield Run(_quoted(_json(only)[1:-1], most), mark)


def _value(value: Any, most: int) -> str:
    return _quoted(_json(value), most)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _quoted(text: str, most: int) -> str:
    """As `code`, which would cut it shorter."""
    return "`" + shorten(text, most).replace("`", r"\x60") + "`"
