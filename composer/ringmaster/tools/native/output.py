"""The processes' output, told apart by where it comes from, and searched for the awaited texts."""

import sys
from collections.abc import Callable, Collection
from typing import BinaryIO

from ringmaster.tools.qemu.console import LINE_PATIENCE, Console, are_finished, have_shown

Receiver = Callable[[bytes], None]


class Output:
    def __init__(self, awaited: Collection[str], has_labels: bool) -> None:
        """Without labels, every byte passes as it is."""
        self._awaited = [text.encode(errors="surrogateescape") for text in awaited]
        self._has_labels = has_labels
        self._consoles: dict[tuple[str, BinaryIO], Console] = {}

    def receiver(self, label: str, stream: BinaryIO) -> Receiver:
        def write(data: bytes) -> None:
            stream.write(data)
            stream.flush()

        def show(lines: bytes) -> None:
            if self._has_labels:
                write(b"".join(b"[%s] %s\n" % (label.encode(), x) for x in lines.splitlines()))

        def receive(data: bytes) -> None:
            if not self._has_labels:
                write(data)
            console.receive(data)

        console = self._consoles.setdefault((label, stream), Console(show, self._awaited))
        return receive

    def say(self, message: str) -> None:
        """As the secure console would."""
        self.flush()
        prefix = "" if self._has_labels else "[native] "
        self.receiver("native", sys.stderr.buffer)(f"{prefix}{message}\n".encode())

    def flush(self, only_stale: bool = False) -> None:
        for console in self._consoles.values():
            console.flush(LINE_PATIENCE if only_stale else 0)

    @property
    def has_shown_all(self) -> bool:
        return not self._awaited or have_shown(self._consoles.values(), self._awaited)

    @property
    def has_finished_their_lines(self) -> bool:
        return not self._awaited or are_finished(self._consoles.values(), self._awaited)
