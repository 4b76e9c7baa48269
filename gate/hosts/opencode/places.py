"""Where OpenCode's files are. All those of one folder are one config, which is known by the first of them."""

from pathlib import Path

from gate.system.tree import Tree, globs

PLAIN_CONFIGS = ("opencode.json", "opencode.jsonc")
INNER_CONFIGS = (".opencode/opencode.json", ".opencode/opencode.jsonc")
CONFIGS = (*PLAIN_CONFIGS, *INNER_CONFIGS)
AGENTS = (".opencode/agent/**/*.md", ".opencode/agents/**/*.md", ".opencode/mode/*.md", ".opencode/modes/*.md")
PLUGINS = tuple(f".opencode/{folder}/*.{ending}" for folder in ("plugin", "plugins") for ending in ("js", "ts"))
EVERYWHERE = tuple(f"**/{place}" for place in (*CONFIGS, *AGENTS))


def is_own(path: Path) -> bool:
    return bool(globs(*EVERYWHERE).fullmatch(path.as_posix()))


def folder_of(path: Path) -> Path:
    """Where OpenCode is started, to read this file."""
    holders = path.parents if path.suffix == ".md" else path.parents[:1]
    return next((holder.parent for holder in holders if holder.name == ".opencode"), path.parent)


def files_in(folder: Path, patterns: tuple[str, ...], tree: Tree) -> list[Path]:
    if not folder.is_relative_to(tree.root):
        return []
    start = "".join(f"{part}/" for part in folder.relative_to(tree.root).parts)
    found = (tree.root / name for name in tree.matching(*(start + pattern for pattern in patterns)))
    return list(filter(tree.is_file, found))


def first_file(folder: Path, tree: Tree) -> Path | None:
    configs = [folder / place for place in CONFIGS if tree.is_file(folder / place)]
    return next(iter(configs or files_in(folder, AGENTS, tree)), None)


def first_files(tree: Tree) -> list[Path]:
    folders = dict.fromkeys([tree.root, *(folder_of(tree.root / name) for name in tree.matching(*EVERYWHERE))])
    return [path for folder in folders if (path := first_file(folder, tree))]
