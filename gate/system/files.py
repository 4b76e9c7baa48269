"""Reading and atomically replacing files."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gate.basics import limits
from gate.basics.phrases import code
from gate.model.finding import cannot


def absolute(path: str | Path) -> Path:
    return Path(os.path.normpath(Path.cwd() / path))


def shown(path: Path) -> str:
    return os.path.relpath(path)


def repository_of(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.lexists(parent / ".git")), None)


def read(path: Path, most: int = limits.FILE_BYTES) -> bytes | None:
    try:
        # A committed link to the gate's own environment would hand its tokens to a config.
        if path.resolve().name == "environ":
            raise cannot(f"{code(shown(path))} is a link to a process's environment", "replace it with a plain file")
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > most else file.read(size or most + 1)
    except (FileNotFoundError, NotADirectoryError):
        if path.is_symlink():  # not the same as no file: a missing policy forbids nothing
            raise cannot(f"{code(shown(path))} is a link to nothing", "check out its target, or remove it") from None
        return None
    except OSError as error:
        raise cannot(f"cannot read {code(shown(path))}: {error.strerror}", "check its path and permissions") from None
    if max(size, len(content)) > most:
        raise cannot(
            f"{code(shown(path))} is over the limit of {most // limits.MIB} MiB", "split it into smaller files"
        )
    return content


def decode(path: Path, content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise cannot(f"{code(shown(path))} is not UTF-8 or UTF-16 text (line {line})", "save it as UTF-8") from None


def replace(path: Path, content: bytes) -> None:
    replace_all({path: content})


def replace_all(contents: Mapping[Path, bytes]) -> None:
    """All files change or none does. Each is written beside its place and renamed, so it is whole at every moment."""
    drafts = {path: path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp") for path in contents}
    replaced: dict[Path, bytes | None] = {}
    try:
        for path, content in contents.items():
            _write_draft(drafts[path], path, content)
        for path, draft in drafts.items():
            old = path.read_bytes() if len(drafts) > 1 and path.exists() else None
            draft.replace(path)
            replaced[path] = old
    except OSError as error:
        remedy = "free some space or make the folder writable; no file was changed"
        raise cannot(f"cannot write {code(shown(path))}: {error.strerror}", remedy) from None
    finally:
        for draft in filter(os.path.lexists, drafts.values()):
            draft.unlink()
        if len(replaced) < len(contents):
            _put_back(replaced)


def _write_draft(draft: Path, path: Path, content: bytes) -> None:
    _make_folder(path.parent)
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if path.is_file():
        draft.chmod(path.stat().st_mode)
    _hand_over(draft, path if path.is_file() and not path.is_symlink() else path.parent)


def _put_back(contents: Mapping[Path, bytes | None]) -> None:
    for path, content in contents.items():
        if content is None:
            path.unlink()
        else:
            replace(path, content)


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Waits for any other run that writes there. The folder is held, since each file is replaced by another."""
    with ExitStack() as stack:
        with suppress(OSError):  # it may not exist yet, and some network file systems cannot hold a folder
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir()
        _hand_over(folder, folder.parent)


def _hand_over(path: Path, like: Path) -> None:
    """A container runs as root, and root's files would be stuck in the workspace of the job's user."""
    if os.geteuid() == 0 and (owner := like.stat()).st_uid != 0:
        os.chown(path, owner.st_uid, owner.st_gid)
