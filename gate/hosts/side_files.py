"""For hosts that take servers and settings from many files of a project."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gate.basics.phrases import code
from gate.documents import schema
from gate.hosts.table import Declaration
from gate.model.document import Document
from gate.model.finding import Finding, cannot
from gate.system import files
from gate.system.tree import Tree, WorkTree, globs


def is_shared(path: Path, tree: Tree) -> bool:
    """For a file that is often one person's own. Where there is no git to say so, it counts."""
    return tree.is_file(path) and (files.repository_of(path.parent) is None or tree.is_tracked(path))


def _top(tree: Tree) -> Path:
    return files.repository_of(tree.root) or tree.root


def in_repository(path: Path, tree: Tree) -> bool:
    return tree.real(path).is_relative_to(tree.real(_top(tree)))


def upwards(folder: Path, tree: Tree) -> list[Path]:
    """The folder, and each above it that is in the repository."""
    top = _top(tree)
    return [folder, *(parent for parent in folder.parents if parent.is_relative_to(top))]


def below(folder: Path, tree: Tree, *patterns: str) -> list[Path]:
    """The files that match one of the `globs`, which start from `folder`."""
    if not folder.is_relative_to(tree.root):
        return below(folder, WorkTree(folder), *patterns)
    start = "".join(f"{part}/" for part in folder.relative_to(tree.root).parts)
    wanted = [start + pattern for pattern in patterns]
    # `matching` follows links, but passes over names such as `vendor`, which a host does not.
    inside = filter(globs(*wanted).fullmatch, (name for name in tree.names if name.startswith(start)))
    return [tree.root / name for name in sorted({*tree.matching(*wanted), *inside})]


def text_of(path: Path, tree: Tree) -> str:
    """Empty for a file that does not exist."""
    return files.decode(path, tree.read(path) or b"")


def refuse_side_file(path: Path, config: Path | None) -> None:
    """`config` is the file that stands for the project. To gate another as well would count each server twice."""
    if config and config != path:
        shown = code(files.shown(config))
        raise cannot(f"{code(files.shown(path))} is read as a part of {shown}", f"gate {shown} in its place")


def faults_of(declarations: Iterable[Declaration], schema_name: str) -> Iterator[Finding]:
    """Holds servers that are written elsewhere to the schema of the host's main file."""
    for declaration in declarations:
        entry = declaration.layers[-1]
        alone = Document(entry.document.path, "", {"mcpServers": {str(entry.route[-1]): entry.data}})
        for finding in schema.violations(schema_name, alone):
            yield finding._replace(place=finding.place and entry.at(*finding.place.route[2:]).value)
