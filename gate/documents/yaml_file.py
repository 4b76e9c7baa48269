"""YAML 1.1, with positions, from a file of its own or from inside a Kubernetes ConfigMap."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gate.basics import limits
from gate.basics.phrases import code
from gate.basics.values import map_strings, mapping, sequence
from gate.documents import syntax_errors
from gate.model.document import Document, Node, Place, Syntax
from gate.model.finding import Stop, cannot
from gate.system import files

_TEMPLATE = r"\{\{-?\s|\{\{\.(?:Values|Release|Chart)|\{%-?\s|^\{\{\w+\}\}$"


class Letter(str):
    """A bare `y` or `n`: text to some YAML 1.1 parsers, a boolean to others."""


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Keys stay as they are written, so that a route leads to the same value in the data and in the text."""
        self.flatten_mapping(node)
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:str":
                key.tag = "!letter" if key.tag == "!letter" else "!typed-key"
        return super().construct_mapping(node, deep)


class TypedKey(str):
    """A key that YAML reads as a number, a boolean or null."""


_Loader.add_implicit_resolver("!letter", re.compile(r"[yYnN]\Z"), list("yYnN"))
_Loader.add_constructor("!letter", lambda _, node: Letter(node.value))
_Loader.add_constructor("!typed-key", lambda _, node: TypedKey(node.value))
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse(path: Path, text: str) -> Document:
    return _only(path, text, _documents(path, text, text, 0))


def parse_part(path: Path, text: str, start: int, end: int) -> Document:
    """YAML that stands within another text, with the positions of the whole."""
    return _only(path, text, _documents(path, text, text[start:end], start))


def parse_config(path: Path, text: str, marker: str) -> dict[str, Document]:
    """The file itself under "", or by name each ConfigMap entry that is a `config.yaml` or has the key `marker`."""
    documents = _documents(path, text, text, 0)
    manifests = [found for found in documents if all(found.at(key).data for key in ("apiVersion", "kind"))]
    if not manifests:
        return {"": _only(path, text, documents)}
    entries = [
        config_map.at("data", key)
        for manifest in manifests
        for config_map in _config_maps(manifest.at())
        for key, value in mapping(config_map.at("data").data).items()
        if isinstance(value, str)
    ]
    chosen = [entry for entry in entries if re.search(rf"^[\"' {{]*{marker}[\"']?\s*:", entry.data, re.M)]
    chosen = chosen or [entry for entry in entries if entry.route[-1] == "config.yaml"]
    if not chosen:
        message = f"{code(files.shown(path))} has Kubernetes manifests, but no ConfigMap that holds a config"
        raise cannot(message, "name the file whose ConfigMap has a `config.yaml` key", Document(path, text).at())
    found: dict[str, Document] = {}
    for entry in chosen:
        metadata = entry.document.at(*entry.route[:-2], "metadata")
        parts = (metadata.at("namespace").data, metadata.at("name").data)
        name = "/".join(str(part) for part in (*parts, entry.route[-1]) if part)
        if found.setdefault(name, embedded := _embedded(entry)) is not embedded:
            raise cannot(f"two ConfigMaps hold {code(name)}", "remove or rename one", entry)
    return found if len(found) > 1 else {"": found.popitem()[1]}


def _config_maps(manifest: Place) -> Iterator[Place]:
    """`kubectl get` puts several in a `List`."""
    if manifest.at("kind").data == "ConfigMap":
        yield manifest
    for index in range(len(sequence(manifest.at("items").data))):
        yield from _config_maps(manifest.at("items", index))


def refuse_template(place: Place) -> None:
    """Quoted template tags are valid YAML, but what the host will read there is unknown."""
    nodes = place.nodes()
    for _, node in nodes[-1].walk() if len(nodes) > len(place.route) else ():
        for scalar in filter(None, (node.key, node)):
            if "{" in scalar.text and re.search(_TEMPLATE, scalar.text):
                raise _template(Place(place.document, span=(scalar.start, scalar.end)))


def _template(place: Place) -> Stop:
    message = f"{code(files.shown(place.document.path))} is an unrendered Jinja or Helm template"
    return cannot(message, "render it first (with `helm template`, for one), and gate the result", place)


def _only(path: Path, text: str, documents: list[Document]) -> Document:
    if len(documents) > 1:
        message = f"{code(files.shown(path))} has {len(documents)} YAML documents, and only one can be read"
        raise cannot(message, "remove the `---` between them, or split the file", documents[1].at())
    return documents[0] if documents else Document(path, text)


def _embedded(entry: Place) -> Document:
    outer, node = entry.document, entry.nodes()[-1]
    header = re.match(r"\|.*(?:\r\n?|\n)", outer.text[node.start : node.end])
    if header:
        # An indented block is YAML as it stands, so it is parsed in place and keeps the file's own positions.
        start = node.start + header.end()
        block = re.sub(
            r"(?m)^ +(?:---|\.\.\.)(?=\s*$)", lambda found: " " * len(found[0]), outer.text[start : node.end]
        )
        inner = _only(outer.path, outer.text, _documents(outer.path, outer.text, block, start))
    else:
        inner = parse(outer.path, entry.data)
        for _, part in inner.root.walk() if inner.root else ():
            for spot in filter(None, (part, part.key)):
                spot.start, spot.end = entry.locate()
    data = map_strings(inner.data, _unescape_flux)
    return Document(outer.path, outer.text, data, inner.root, exact=bool(header), syntax=Syntax.YAML)


def _unescape_flux(text: str) -> str:
    return text.replace("$${", "${") if "$${" in text else text


def _documents(path: Path, text: str, source: str, shift: int) -> list[Document]:
    """Parse `source`, which is `text` from the offset `shift` on. Empty documents are left out."""
    unparsed = Document(path, text)
    try:
        roots = _Outline(unparsed, shift).read(source)
        loaded = list(yaml.load_all(source, _Loader))
    except (yaml.YAMLError, ValueError, LookupError) as error:  # the last two for a value that does not fit its tag
        if tag := re.search(r"(?m)^[^#\n]*?(\{\{|\{%)", source):
            raise _template(Place(unparsed, span=(shift + tag.start(1), shift + tag.end(1)))) from None
        mark = getattr(error, "problem_mark", None)
        offset = shift + min(mark.index if mark else 0, len(source.rstrip()))
        raise syntax_errors.invalid(path, text, "YAML", *_cause_and_remedy(error, text, offset), offset) from None
    pairs = zip(loaded, roots, strict=True)
    return [Document(path, text, data, root, syntax=Syntax.YAML) for data, root in pairs if data is not None]


def _cause_and_remedy(error: Exception, text: str, offset: int) -> tuple[str, str]:
    cause = getattr(error, "problem", None) or getattr(error, "reason", "a value does not fit its type")
    character = text[offset : offset + 1]
    if "for the tag" in cause:  # the parser quotes it, and it may be an unquoted password
        return "it has an unknown tag", "put a value that starts with `!` in quotes"
    if "nesting" in cause:  # within brackets, the parser's own limit comes before ours
        return f"it is nested more than {limits.NESTING} deep", "flatten it"
    if character == "\t":
        return "a tab is used for indentation", "indent with spaces"
    if character == "{" and re.search(r"[\[,:] *\$\{", text[max(0, offset - 80) : offset + 2]):
        return cause, 'inside `[ ]` or `{ }`, put a variable in quotes: "${NAME}"'
    return cause, "correct the indentation, brackets or quotes here"


class _Outline:
    """Builds the position tree from parser events. It runs before the loader, so it also enforces the limits."""

    def __init__(self, document: Document, shift: int) -> None:
        self.document, self.shift = document, shift
        self.roots: list[Node] = []
        self.open: list[tuple[Node, str | None, int]] = []  # each with its anchor and the size when it began
        self.keys: dict[int, Node] = {}  # by depth: the key that waits for its value
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # each with its expanded size and depth
        self.depths = [0]  # for each open collection, the depth of its deepest item
        self.size = 0

    def read(self, source: str) -> list[Node]:
        event: Any
        for event in yaml.parse(source, _Loader):
            start, end = event.start_mark.index + self.shift, event.end_mark.index + self.shift
            if isinstance(event, yaml.ScalarEvent):
                weight = 1 + len(event.value) // limits.YAML_VALUE_LENGTH
                self._finish(Node("scalar", start, end, event.value), event.anchor, weight, 0)
                self.size += weight
            elif isinstance(event, yaml.AliasEvent):
                self._alias(Node("alias", start, end), str(event.anchor))
            elif isinstance(event, yaml.CollectionStartEvent):
                is_map = isinstance(event, yaml.MappingStartEvent)
                node = Node("map" if is_map else "list", start, end, flow=bool(event.flow_style))
                self.open.append((node, event.anchor, self.size))
                self.depths.append(0)
                self.size += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                node, anchor, size_before = self.open.pop()
                node.end = end if node.flow else node.items[-1].end
                self._finish(node, anchor, self.size - size_before, self.depths.pop() + 1)
            if len(self.open) + self.depths[-1] > limits.NESTING:
                raise self._refusal(start, f"is nested more than {limits.NESTING} deep", "flatten it")
            if self.size > limits.YAML_VALUES:
                raise self._refusal(start, f"expands to over {limits.YAML_VALUES:,} values", "use fewer aliases")
        return self.roots

    def _alias(self, node: Node, anchor: str) -> None:
        if anchor not in self.anchors:
            remedy = 'define the anchor first, or quote a pattern that starts with a star: "*_name"'
            raise self._refusal(node.start, "has an alias with no finished anchor above it", remedy)
        node.target, size, depth = self.anchors[anchor]
        node.target.shared, node.text = True, node.target.text
        self.size += size
        self._finish(node, None, size, depth)

    def _finish(self, node: Node, anchor: str | None, size: int, depth: int) -> None:
        if anchor:
            self.anchors[anchor] = node, size, depth
        if not self.open:
            self.roots.append(node)
            return
        self.depths[-1] = max(self.depths[-1], depth)
        parent, level = self.open[-1][0], len(self.open)
        if parent.kind == "map" and level not in self.keys:
            self.keys[level] = node
        else:
            parent.add(node, self.keys.pop(level, None))

    def _refusal(self, offset: int, problem: str, remedy: str) -> Stop:
        place = Place(self.document, span=(offset, offset + 1))
        return cannot(f"{code(files.shown(self.document.path))} {problem}", remedy, place)
