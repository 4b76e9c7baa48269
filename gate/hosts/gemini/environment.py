"""The `.env` file that Gemini CLI loads, and which variables reach a server."""

import re
from collections.abc import Mapping
from pathlib import Path

from gate.basics.values import sequence
from gate.hosts.side_files import upwards
from gate.model.document import Document
from gate.system.tree import Tree

# An entry's `env` cannot set what would make an interpreter load other code.
_REFUSED = (
    r"(?i)(?:_FORCE_)?NODE_OPTIONS|NODE_(?:CLI_FLAGS|PATH)|ELECTRON_RUN_AS_NODE|PYTHON(?:PATH|STARTUP)|RUBY(?:OPT|LIB)"
    r"|PERL5(?:OPT|LIB|DB)|LD_(?:PRELOAD|AUDIT|DEBUG|PROFILE|LIBRARY_PATH)|(?:BASH_)?ENV|CLASSPATH"
    r"|DYLD_(?:INSERT_LIBRARIES|FORCE_FLAT_NAMESPACE|(?:FALLBACK_)?(?:LIBRARY|FRAMEWORK)_PATH)"
    r"|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|DOTNET_STARTUP_HOOKS|CORECLR_(?:PROFILER_PATH|ENABLE_PROFILING)"
)
_LOOKS_SECRET = r"(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT"
_DEBUGGING = ("DEBUG", "DEBUG_MODE")


def is_refused(name: str) -> bool:
    return bool(re.fullmatch(_REFUSED, name))


def find_env_file(folder: Path, settings: Document, tree: Tree) -> Path | None:
    """Only the nearest is loaded."""
    places = (".gemini/.env",) if settings.at("advanced", "ignoreLocalEnv").data else (".gemini/.env", ".env")
    return next(filter(tree.is_file, (one / place for one in upwards(folder, tree) for place in places)), None)


def loaded(values: Mapping[str, str], path: Path, settings: Document) -> dict[str, str]:
    excluded = settings.at("advanced", "excludedEnvVars").data
    skipped = () if path.parent.name == ".gemini" else _DEBUGGING if excluded is None else sequence(excluded)
    return {name: value for name, value in values.items() if name not in skipped}


def reaches_servers(name: str, settings: Document) -> bool:
    """Unless an entry names it, a variable that looks like a secret is withheld."""
    allowed = sequence(settings.at("security", "environmentVariableRedaction", "allowed").data)
    let_through = name.upper() in (str(one).upper() for one in allowed) or name.startswith("GEMINI_CLI_")
    return let_through or not re.search(_LOOKS_SECRET, name)
