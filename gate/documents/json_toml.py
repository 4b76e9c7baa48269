"""JSON and TOML."""

from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml

__all__ = ["parse_json", "parse_toml"]
