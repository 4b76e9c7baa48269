"""Which file stands for a project, and what servers a search finds in it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gate.hosts import shapes
from gate.hosts.claude_code import layout
from gate.hosts.claude_code.project import Project, agent_servers
from gate.hosts.side_files import below, is_shared, upwards
from gate.system.tree import Tree


def config_of(folder: Path, tree: Tree) -> Path | None:
    """The `.mcp.json`, or else the first file that can give the project a server."""
    return next(_candidates(folder, tree), None)


def _candidates(folder: Path, tree: Tree) -> Iterator[Path]:
    yield from filter(tree.is_file, (folder / layout.SERVERS, folder / layout.SETTINGS))
    if is_shared(folder / layout.LOCAL_SETTINGS, tree):
        yield folder / layout.LOCAL_SETTINGS
    yield from below(folder / ".claude/skills", tree, f"*/{layout.MANIFEST}")
    yield from (path for path in layout.agent_files(folder, tree) if agent_servers(layout.read(path, tree)))


def configs_among(paths: Iterable[Path], tree: Tree) -> Iterator[Path]:
    """One for each folder in which the files say that sessions start."""
    for folder in dict.fromkeys(layout.owning_project(path) or path.parent for path in paths):
        if not layout.is_plugin(folder, tree) and (config := config_of(folder, tree)):
            yield config


def server_names(path: Path, text: str, tree: Tree) -> frozenset[str]:
    """All of a project's servers count for the file that stands for it, and none for its other files."""
    if path.suffix == ".md" and not agent_servers(layout.parse(path, text)):
        return frozenset()
    folder = layout.owning_project(path) or path.parent
    if path != config_of(folder, tree) or _is_read_from_above(path, folder, tree):
        return frozenset()
    own = layout.parse(path, text)
    project = Project(folder, own, tree)
    in_any_shape = shapes.server_names(own) if path.name == layout.SERVERS else ()
    return frozenset((*project.servers, *(plugin.server_name for plugin in project.plugins.unseen), *in_any_shape))


def _is_read_from_above(path: Path, folder: Path, tree: Tree) -> bool:
    """As the file of a plugin that a project enables."""
    above = upwards(folder, tree)[1:] if layout.is_plugin(folder, tree) else ()
    configs = ((one, config) for one in above if (config := config_of(one, tree)))
    return any(path in Project(one, layout.read(config, tree), tree).paths for one, config in configs)
