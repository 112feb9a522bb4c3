"""A machine's console, as it arrives in pieces."""

import time
from collections.abc import Callable, Collection

LINE_PATIENCE = 1.0  # seconds for which half a line waits for its end


class Console:
    """Passes whole lines on, so that the two consoles don't mix within one."""

    def __init__(self, show: Callable[[bytes], object], awaited: Collection[bytes] = ()) -> None:
        self._show, self._awaited = show, awaited
        self._longest = max(map(len, awaited), default=0)
        self.partial_line, self.patience = b"", LINE_PATIENCE
        self._recent = b""
        self._line_started = 0.0
        self.found: set[bytes] = set()

    def receive(self, data: bytes) -> None:
        data = data.replace(b"\r", b"")
        if self._awaited:
            self._recent = self._recent[-self._longest :] + data
            self.found.update(text for text in self._awaited if text in self._recent)
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            self._show(self.partial_line + lines + newline)
            self.partial_line = b""
        if not self.partial_line:
            self._line_started = time.monotonic()
        self.partial_line += rest

    def flush(self, patience: float = 0) -> None:
        if self.partial_line and time.monotonic() - self._line_started >= patience:
            self._show(self.partial_line + (b"" if patience else b"\n"))
            self.partial_line = b""


def have_shown(consoles: Collection[Console], awaited: Collection[bytes]) -> bool:
    """Whether each text has come on one of them."""
    return bool(awaited) and all(any(text in each.found for each in consoles) for text in awaited)


def are_finished(consoles: Collection[Console], awaited: Collection[bytes]) -> bool:
    """As `have_shown`, once the lines with those texts have been passed on."""
    is_mid_line = any(each.found and each.partial_line for each in consoles)
    return have_shown(consoles, awaited) and not is_mid_line
