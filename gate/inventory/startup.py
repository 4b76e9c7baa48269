"""Starting a server's command, and telling why it does not start."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from gate.inventory.channel import FailureKind, Unavailable
from gate.model.launch import Spec
from gate.system.processes import Processes

_PERSONAL_FOLDER = r"(?:^|[\s='\"]|file://)((?:/Users|/home|/Volumes|/mnt/[a-z]/Users)/[^/\s'\"]+)"
_WINDOWS_PATH = r"\b[A-Za-z]:(?:\\|/Users/)"
_MAKE_IT_PORTABLE = "write a path within the repository, or give the server a `launch:` stand-in in the policy"


def start(spec: Spec, processes: Processes) -> "subprocess.Popen[bytes]":
    search = spec.env.get("PATH", os.defpath)
    program = spec.command if "/" in spec.command else shutil.which(spec.command, path=search)
    if not os.path.isdir(spec.cwd):  # noqa: PTH112 - `Path` raises on a folder that may not be entered
        if _is_personal(spec.cwd):
            raise Unavailable(_from_another_machine("working folder", spec.cwd), _MAKE_IT_PORTABLE)
        raise Unavailable(f"its working folder `{spec.cwd}` does not exist", "correct `cwd`")
    if program is None:
        raise _not_found(spec)
    folder = str(Path(program).parent)
    path = search if folder in search.split(os.pathsep) else folder + os.pathsep + search
    try:
        return processes.start([program, *spec.args], {**spec.env, "PATH": path}, spec.cwd)
    except (FileNotFoundError, NotADirectoryError):
        raise _not_found(spec) from None
    except (OSError, ValueError) as error:
        cause = f"its command `{spec.command}` cannot be run: {getattr(error, 'strerror', None) or error}"
        raise Unavailable(cause, "check the command, its permissions and its arguments") from None


def why_it_ended(spec: Spec, ending: str) -> tuple[str, str, FailureKind]:
    """The cause, remedy and kind for a server that ended by itself."""
    if personal := next(filter(_is_personal, spec.args), None):
        return f"{_from_another_machine('argument', personal)}, and {ending}", _MAKE_IT_PORTABLE, FailureKind.OTHER
    remedy = "run its command by hand to see what it lacks"
    return f"{ending} before it had listed its tools", remedy, FailureKind.CRASHED


def _not_found(spec: Spec) -> Unavailable:
    if _is_command_line(spec):  # it is not quoted, since its arguments may hold a credential
        cause = "its `command` is a whole command line, which is taken for the name of one program"
        return Unavailable(cause, "keep only the program in `command`, and put each argument in `args`")
    if _is_personal(spec.command):
        return Unavailable(_from_another_machine("command", spec.command), _MAKE_IT_PORTABLE)
    remedy = "install it here, or give the server `inventory: recorded` in the policy"
    return Unavailable(f"its command `{spec.command}` was not found", remedy, FailureKind.UNREACHABLE)


def _is_command_line(spec: Spec) -> bool:
    """Rather than a path with a space in it."""
    words = spec.command.split()
    if len(words) < 2:
        return False
    is_bare_name = not re.search(r"[/\\]", words[0])
    has_option = any(re.match(r"--?\w", word) for word in words[1:])
    return is_bare_name or has_option or shutil.which(Path(spec.cwd, words[0])) is not None


def _is_personal(text: str) -> bool:
    """Whether it names a place in somebody's home folder, or on a drive, that this machine does not have."""
    folders = re.findall(_PERSONAL_FOLDER, text)
    return not all(map(os.path.exists, folders)) or bool(re.search(_WINDOWS_PATH, text))


def _from_another_machine(part: str, text: str) -> str:
    return f"its {part} `{text}` is a path from someone's own machine"
