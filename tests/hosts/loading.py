"""A config as its host reads it, with no command run."""

from gate.hosts import discovery
from gate.hosts.interface import Setting
from gate.hosts.powers import scale_of
from gate.launch.digests import digests
from gate.model.item import Inventory, Item
from gate.system.tree import WorkTree


def load(repo, name, **environ):
    tree = WorkTree(repo.path)
    setting = Setting(repo.path, tree, None, environ, {})
    return discovery.host_of(repo / name, tree).load(repo / name, repo.read(name), setting)[""]


def launch_of(config):
    return digests(config.servers[0].spec, None, config.variables)


def powers_of(config):
    return {power.name: power.value for power in config.servers[0].powers}


def widened(before, after):
    """The powers whose change does not provably narrow."""
    old, new = powers_of(before), powers_of(after)
    changed = (name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name))
    return [name for name in changed if not scale_of(name, after.scales).at_most(new.get(name), old.get(name))]


def outcomes(config, tools):
    """`tools` has each tool's annotations, by its name."""
    items = tuple(Item.of({"name": name, "annotations": hints}) for name, hints in tools.items())
    return [one for one in config.resolve(config.servers[0], Inventory({}, items)) if not one.dropped]


def unprompted(config, tools):
    return [one.original for one in outcomes(config, tools) if config.runs_unprompted(config.servers[0], one)]
