"""Where in a file a finding points."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gate.model.finding import Finding
from gate.system import files


class Location(NamedTuple):
    file: str
    line: int
    column: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def locate(finding: Finding, in_repository: bool = False) -> Location | None:
    """The file's path starts at the current folder, or else at the top of the repository."""
    if finding.place is None:
        return None
    document = finding.place.document
    (line, column), (last_line, last_column) = map(document.position, finding.place.locate())
    end_column = max(last_column, column + 1) if last_line == line else column + 1
    return Location(_relative(document.path, in_repository), line, column, end_column)


@cache
def _relative(path: Path, to_repository: bool) -> str:
    workspace = os.environ.get("GITHUB_WORKSPACE")
    top = Path(workspace) if workspace else files.repository_of(Path.cwd())
    return os.path.relpath(path, top if to_repository and top else None)
