"""How much a report shows before it folds the rest."""

import sys
from typing import NamedTuple

ALL = sys.maxsize


class Detail(NamedTuple):
    essentials: int = ALL  # new tools, new parameters and the like, which only a limit on the report's size cuts
    tools: int = 20  # removed and filtered-out tools of one server, and names in a list
    findings: int = 5  # of any other one rule
    changes: int = 5  # of each sort, among the changed tools of one server
    description: int = 70  # characters of a tool's description
    text: int = 300  # characters of a value, or of a stretch of changed words


VERBOSE = Detail(ALL, ALL, ALL, ALL, 240, ALL)
