"""Reading and atomically replacing files."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from gate.basics import limits
from gate.basics.phrases import code
from gate.model.finding import cannot

Reader = Callable[[Path], bytes | None]  # None for a file that does not exist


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
    """Write beside the file and rename, so that it is whole at every moment: old or new."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        _make_folder(path.parent)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.is_file():
            draft.chmod(path.stat().st_mode)
        _hand_over(draft, path if path.is_file() and not path.is_symlink() else path.parent)
        draft.replace(path)
    except OSError as error:
        remedy = "free some space or make the folder writable; the file is as it was"
        raise cannot(f"cannot write {code(shown(path))}: {error.strerror}", remedy) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir()
        _hand_over(folder, folder.parent)


def _hand_over(path: Path, like: Path) -> None:
    """A container runs as root, and root's files would be stuck in the workspace of the job's user."""
    if os.geteuid() == 0 and (owner := like.stat()).st_uid != 0:
        os.chown(path, owner.st_uid, owner.st_gid)
