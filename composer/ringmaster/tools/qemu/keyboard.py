"""Joins standard input to a shell on Linux's console."""

import os
import selectors
import socket
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

SHELL_READY = "A root shell is on this console. Leave it to stop the machine, or press Ctrl-]."
SHELL_ENDED = "The shell has ended."
_ESCAPE = b"\x1d"
_LONGEST_MARK = len(SHELL_READY)


class ShellEndedError(Exception):
    """The user has left."""


class Keyboard:
    """What is typed before the shell has started would be lost, so it waits until then."""

    def __init__(self, selector: selectors.BaseSelector, console: socket.socket) -> None:
        self._selector, self._console = selector, console
        self._recent, self._is_joined = b"", False

    def hear(self, text: bytes) -> None:
        self._recent = self._recent[-_LONGEST_MARK:] + text
        if SHELL_ENDED.encode() + b"\n" in self._recent:
            raise ShellEndedError
        if not self._is_joined and SHELL_READY.encode() in self._recent:
            self._is_joined = True
            self._selector.register(sys.stdin.fileno(), selectors.EVENT_READ, self)

    def pass_on(self) -> None:
        typed = os.read(sys.stdin.fileno(), 256)
        if _ESCAPE in typed:
            raise ShellEndedError
        if not typed:
            self._selector.unregister(sys.stdin.fileno())
        self._console.sendall(typed or b"\nexit\n")


@contextmanager
def unbuffered_terminal() -> Iterator[None]:
    """Keys then go to Linux as they are, Ctrl-C too. Output is processed as before."""
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setraw(sys.stdin)
        raw = termios.tcgetattr(sys.stdin)
        raw[tty.OFLAG] = before[tty.OFLAG]
        termios.tcsetattr(sys.stdin, termios.TCSANOW, raw)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
