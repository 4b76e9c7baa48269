"""The YAML at the top of a Markdown file."""

import re
from pathlib import Path

from gate.documents import syntax_errors, yaml_file
from gate.model.document import Document


def parse(path: Path, text: str) -> Document:
    """Positions are those of the whole file. A file without front matter has no data."""
    opening = re.match(r"\s*---[ \t]*(?:\r\n?|\n)", text)
    if not opening:
        return Document(path, text)
    closing = re.compile(r"(?<=[\r\n])---").search(text, opening.end())
    if not closing:
        raise syntax_errors.invalid(path, text, "YAML", "its front matter has no end", "add a line `---` below it", 0)
    return yaml_file.parse_part(path, text, opening.end(), closing.start())
