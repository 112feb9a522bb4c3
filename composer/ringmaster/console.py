"""A machine's console, as it arrives in pieces."""

import time
from collections.abc import Callable

LINE_PATIENCE = 1.0  # seconds for which half a line waits for its end


class Console:
    """Passes whole lines on, so that the two consoles don't mix within one."""

    def __init__(self, show: Callable[[bytes], object], until: bytes | None) -> None:
        self._show, self._until = show, until
        self._line = b""
        self._recent = b""
        self._line_started = 0.0
        self.found = False

    def receive(self, data: bytes) -> None:
        data = data.replace(b"\r", b"")
        if self._until:
            self._recent = self._recent[-len(self._until) :] + data
            self.found |= self._until in self._recent
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            self._show(self._line + lines + newline)
            self._line = b""
        if not self._line:
            self._line_started = time.monotonic()
        self._line += rest

    def flush(self, patience: float = 0) -> None:
        if self._line and time.monotonic() - self._line_started >= patience:
            self._show(self._line + b"\n" * (not patience))
            self._line = b""

    @property
    def is_finished(self) -> bool:
        return self.found and not self._line
