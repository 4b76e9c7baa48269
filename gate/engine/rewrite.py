"""Editing configs: their new contents, a diff to show, and the project as it would then be. Nothing is saved."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from gate.basics.phrases import code
from gate.documents import front_matter
from gate.documents.edit import Change, edited, encoded_like
from gate.documents.excerpt import without_secrets
from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml
from gate.documents.yaml_file import parse as parse_yaml
from gate.engine.load import load
from gate.engine.project import Project
from gate.model.document import Document
from gate.model.finding import cannot
from gate.model.result import Section
from gate.system import files


class Rewrite(NamedTuple):
    project: Project  # read from the new contents
    contents: Mapping[Path, bytes]
    diffs: Mapping[str, str]  # by path, as it is shown. Secrets and comments are left out

    @property
    def to_save(self) -> dict[Path, bytes]:
        """Through links, so that each stays one."""
        return {path.resolve(): content for path, content in self.contents.items()}

    @property
    def sections(self) -> list[Section]:
        return [Section(code(name), verbatim=diff) for name, diff in self.diffs.items()]


def rewritten(project: Project, changes: Sequence[Change]) -> Rewrite:
    """Raises `Refusal` for a change that cannot be made."""
    if not (texts := edited(changes)):
        return Rewrite(project, {}, {})
    old = {change.place.document.path: change.place.document for change in changes}
    contents = {path: _encoded(old[path], text) for path, text in texts.items()}
    after = load(project.options, edited=contents, root=project.root)
    diffs = {
        files.shown(path): _diff(
            path, _documents(project, path) or [old[path]], _documents(after, path) or [_side_file(path, text)]
        )
        for path, text in texts.items()
    }
    return Rewrite(after, contents, diffs)


def _encoded(document: Document, text: str) -> bytes:
    saved = files.read(document.path) or b""
    if files.decode(document.path, saved) != document.text:
        raise cannot(f"{code(files.shown(document.path))} changed meanwhile", "try again")
    return encoded_like(saved, text)


def _documents(project: Project, path: Path) -> list[Document]:
    return [config.document for config in project.configs.values() if config.document.path == path]


def _side_file(path: Path, text: str) -> Document:
    if path.suffix in (".json", ".jsonc"):
        return parse_json(path, text, comments=True)
    if path.suffix == ".toml":
        return parse_toml(path, text)
    return front_matter.parse(path, text) if path.suffix == ".md" else parse_yaml(path, text)


def _diff(path: Path, before: Iterable[Document], after: Iterable[Document]) -> str:
    name = files.shown(path)
    lines = unified_diff(
        without_secrets(list(before)), without_secrets(list(after)), f"a/{name}", f"b/{name}", n=1, lineterm=""
    )
    return "\n".join(lines) + "\n"
