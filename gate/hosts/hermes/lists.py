"""The lists of toolsets in a home: each platform's, each cron job's and each webhook route's."""

from ast import literal_eval
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from gate.basics.values import mapping
from gate.hosts.hermes import toolsets
from gate.hosts.hermes.home import Home, Task
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.model.document import Place
from gate.model.server import Entry
from gate.secrets.credentials import credentials_in, shown_key

Loader = Callable[[Any], Any]  # from what is written to what Hermes holds


class Owner(Enum):
    PLATFORM = auto()
    JOB = auto()
    ROUTE = auto()


class ToolsetList(NamedTuple):
    platform: str  # such as `slack`, `cron:JOB` or `webhook:ROUTE`
    owner: Owner
    place: Place
    entries: tuple[Entry, ...] | None  # None for a platform with no list that Hermes can read

    @property
    def names(self) -> list[str]:
        """For matching only: they may hold a variable's value."""
        return [entry.text for entry in self.entries or ()]


def toolset_lists(home: Home, load: Loader, rules: Behaviours) -> Iterator[ToolsetList]:
    """A job or a route with no list of its own gets its platform's, and is not among these."""
    section = home.document.at("platform_toolsets")
    for platform in _platforms(home, rules):
        place = section.at(platform)
        entries = _entries(place, load, from_text=Behaviour.LIST_AS_TEXT in rules)
        yield ToolsetList(shown_key(platform), Owner.PLATFORM, place, entries)
    yield from _job_lists(home, rules)
    if not home.release.surely_lacks(Behaviour.ROUTE_TOOLSETS):
        yield from route_lists(home, load)


def _job_lists(home: Home, rules: Behaviours) -> Iterator[ToolsetList]:
    for job in home.jobs:
        written = job.toolsets.data
        if written or (written is not None and Behaviour.EMPTY_JOB_LIST in rules):
            entries = _entries(job.toolsets, _as_written, from_text=False) or ()
            yield ToolsetList(f"cron:{_shown(job)}", Owner.JOB, job.toolsets, entries)


def route_lists(home: Home, load: Loader) -> Iterator[ToolsetList]:
    for route in home.routes:
        in_config = route.toolsets.document is home.document
        entries = _entries(route.toolsets, load if in_config else _as_written, from_text=False) or ()
        if trimmed := tuple(entry._replace(text=entry.text.strip()) for entry in entries if entry.text.strip()):
            yield ToolsetList(f"webhook:{_shown(route)}", Owner.ROUTE, route.toolsets, trimmed)


def disabled_toolsets(place: Place, load: Loader, rules: Behaviours) -> tuple[Entry, ...]:
    reads_text = Behaviour.DISABLED_AS_TEXT in rules
    entries = _entries(place, load, reads_text)
    if not entries and reads_text and isinstance(name := load(place.data), str):
        return (Entry(name, place.data, place.value),)
    return entries or ()


def _platforms(home: Home, rules: Behaviours) -> list[str]:
    """Those that every Hermes has, then those of plugins, where the config speaks of them."""
    document = home.document
    own = [platform for platform in toolsets.PLATFORMS if platform != "acp" or Behaviour.ACP in rules]
    sections = (document.at("platforms"), document.at("gateway", "platforms"), document.at("gateway"), document.at())
    set_up = {key for section in sections for key in mapping(section.data) if key in toolsets.PLUGIN_PLATFORMS}
    listed = mapping(document.at("platform_toolsets").data).keys() - set(toolsets.PLATFORMS)
    return [*own, *sorted(set_up | listed)]


def _entries(place: Place, load: Loader, from_text: bool) -> tuple[Entry, ...] | None:
    written = place.data
    if isinstance(written, list):
        return tuple(Entry(str(load(item)), str(item), place.at(index).value) for index, item in enumerate(written))
    if not (from_text and isinstance(written, str)) or (items := _list_in(str(load(written)))) is None:
        return None
    return tuple(Entry(item, written if "${" in written else item, place.value) for item in items)


def _list_in(text: str) -> list[str] | None:
    try:
        value = literal_eval(text.strip()) if text.strip().startswith("[") else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return [str(item) for item in value] if isinstance(value, list) else None


def _shown(task: Task) -> str:
    """Hermes names a job after the start of its prompt, which may hold a credential."""
    return shown_key(task.name) if any(credentials_in(task.name)) else task.name


def _as_written(value: Any) -> Any:
    """Variables expand in the config only."""
    return value
