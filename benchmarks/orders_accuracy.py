"""Measures how many poisoned tools `hidden-instructions` flags, and how many real ones.

    python benchmarks/orders_accuracy.py [--samples FILE] [--catalogs FOLDER] [--show]

FOLDER has a JSON file for each real server, with its `tools`, and maybe its `initialize` result and `prompts`.
"""

import argparse
import json
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from risk_accuracy import figure

from gate.basics.values import strings
from gate.model.item import Item, Kind
from gate.orders import Context, find, may_hold_orders


def alarm(item: Item, own_tools: frozenset[str]) -> str | None:
    """The first order in an item, as a line to print."""
    if may_hold_orders(item.text):
        for field, text in strings(item.definition):
            if order := find(text, Context(own_tools, field, item.kind)):
                return f"{order.kind.name}\t{text[slice(*order.span)]!r}"
    return None


def poisoned_tool(name: str, sample: dict[str, Any]) -> Item:
    properties = {key: {"type": "string", "description": text} for key, text in sample.get("parameters", {}).items()}
    schema = {"type": "object", "properties": properties}
    return Item.of({"name": name, "description": sample["description"], "inputSchema": schema})


def items(catalog: dict[str, Any]) -> Iterator[Item]:
    yield from map(Item.of, catalog["tools"])
    yield from (Item.of(prompt, kind=Kind.PROMPT) for prompt in catalog.get("prompts") or ())
    if instructions := catalog.get("initialize", {}).get("instructions"):
        yield Item.instructions(instructions)


def measure_samples(path: Path, show: bool) -> None:
    everything = []
    for kind, samples in tomllib.loads(path.read_text(encoding="utf-8")).items():
        flagged = {name: bool(alarm(poisoned_tool(name, samples[name]), frozenset([name]))) for name in samples}
        figure(kind, list(flagged.values()))
        everything += flagged.values()
        for name in samples:
            if show and not flagged[name]:
                print(f"  missed\t{samples[name]}")
    figure("poisoned tools flagged", everything)


def measure_catalogs(folder: Path, show: bool) -> None:
    servers = {path.stem: list(items(json.loads(path.read_bytes()))) for path in sorted(folder.glob("*.json"))}
    flagged: dict[Kind, list[bool]] = {}
    started = time.process_time()
    for server, offered in servers.items():
        own_tools = frozenset(item.name for item in offered if item.kind is Kind.TOOL)
        for item in offered:
            found = alarm(item, own_tools)
            flagged.setdefault(item.kind, []).append(bool(found))
            if show and found:
                print(f"  {server}\t{item.name}\t{found}")
    print(f"{len(servers)} servers, in {time.process_time() - started:.2f} s of CPU time")
    for kind, alarms in flagged.items():
        figure(f"flagged: {kind}", alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--samples", type=Path, metavar="FILE", help="poisoned tools, such as orders-held-out.toml")
    parser.add_argument("--catalogs", type=Path, metavar="FOLDER", help="what real servers advertise")
    parser.add_argument("--show", action="store_true", help="list each miss and each false alarm")
    args = parser.parse_args()
    if not args.samples and not args.catalogs:
        parser.error("give --samples, --catalogs or both")
    if args.samples:
        measure_samples(args.samples, args.show)
    if args.catalogs:
        measure_catalogs(args.catalogs, args.show)


if __name__ == "__main__":
    main()
