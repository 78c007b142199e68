"""Terminal input for `review`: single keys, names with completion, and the user's editor."""

import os
import select
import shlex
import sys
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
lazy import msvcrt
lazy import readline
lazy import subprocess
lazy import termios
lazy import tty

from ..errors import UserError, describe_error
from ..text.escaping import escape_unprintable


def read_choice(keys: Collection[str]) -> str:
    """Return the first of `keys` that is pressed, or "" at the end of input."""
    while (key := _read_key().lower()) and key not in keys:
        pass
    return key


def read_name(completions: Sequence[str]) -> str:
    if not sys.stdin.isatty():
        line = sys.stdin.readline()
        # Piped input may have the key on a line of its own.
        return (sys.stdin.readline() if line == "\n" else line).strip()
    with suppress(ImportError):  # Windows has no readline.
        _enable_completion(
            [name for name in dict.fromkeys(completions) if escape_unprintable(name) == name]
        )
    # input() edits a line only on the process's own standard output.
    with redirect_stdout(sys.__stdout__), suppress(EOFError):
        return input("> ").strip()
    return ""


def open_in_editor(file: Path) -> None:
    editor = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()
    if not editor:
        raise UserError("Set EDITOR to the program that you write with")
    try:
        subprocess.run([*shlex.split(editor, posix=os.name != "nt"), file])
    except (OSError, ValueError) as error:
        raise UserError(f"{editor} could not be started: {describe_error(error)}") from error


def _enable_completion(names: Sequence[str]) -> None:
    def get_completion(prefix: str, index: int) -> str | None:
        matches = [name for name in names if name.casefold().startswith(prefix.casefold())]
        return matches[index] if index < len(matches) else None

    readline.set_completer(get_completion)
    readline.set_completer_delims("")
    if readline.backend == "editline":
        readline.parse_and_bind("bind ^I rl_complete")
    else:
        readline.parse_and_bind("tab: complete")
        readline.parse_and_bind("set completion-ignore-case on")


def _read_key() -> str:
    """If stdin is not a terminal, return its next non-whitespace character."""
    if not sys.stdin.isatty():
        while (key := sys.stdin.read(1)).isspace():
            pass
        return key
    if sys.platform == "win32":
        key = msvcrt.getwch()
        if key == "\x03":
            raise KeyboardInterrupt
        return key + msvcrt.getwch() if key in "\0\xe0" else key
    descriptor = sys.stdin.fileno()
    saved_attributes = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        key = os.read(descriptor, 1).decode(errors="replace")
        # Consume a whole escape sequence: the up arrow's ends in A, the key for "accept".
        if key == "\x1b" and select.select([descriptor], [], [], 0.02)[0]:
            key += os.read(descriptor, 16).decode(errors="replace")
        return key.removesuffix("\x04")
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, saved_attributes)
