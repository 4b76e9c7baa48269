"""Keys that were pasted where no secret belongs, such as into a filter or a name, which messages quote."""

import re
from collections.abc import Iterable, Iterator

from gate.basics.phrases import code
from gate.engine.project import Project
from gate.lockfile import layout
from gate.model.document import Document, Place
from gate.model.finding import cannot
from gate.model.record import Lock
from gate.secrets.redactor import Secret
from gate.secrets.shapes import WORD, is_identifier, is_issued_token, looks_generated
from gate.system import files


def keys_in(documents: Iterable[Document]) -> list[Secret]:
    words = {word for text in {document.text for document in documents} for word in re.findall(WORD, text)}
    return [Secret(word, "<credential>", True) for word in sorted(words) if _is_key(word)]


def config_files(project: Project) -> Iterator[Document]:
    for config in project.configs.values():
        yield config.document
        for path in filter(project.tree.is_file, config.side_files):
            yield Document(path, (project.tree.read(path) or b"").decode(errors="replace"))


def refuse_stored_tokens(project: Project, lock: Lock) -> None:
    """Names are stored as they are, so no placeholder can stand in for one."""
    stored = ""
    for document in config_files(project):
        for token in (word for word in re.finditer(WORD, document.text) if is_issued_token(word[0])):
            stored = stored or layout.render(lock).decode().lower()
            if token[0].lower() in stored:
                message = f"{code(files.shown(document.path))} has a credential in a name, which would be stored"
                raise cannot(message, "revoke it, and correct the name", Place(document, span=token.span()))


def _is_key(word: str) -> bool:
    return looks_generated(word) and not is_identifier(word)
