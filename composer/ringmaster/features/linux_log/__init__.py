"""On a board with no secure console, the kernel keeps its messages for Linux's log."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.terms import Allocation
from ringmaster.base.limits import abi_constant
from ringmaster.features.feature import Feature

_SIZE = abi_constant("smc.h", "RM_LOG_SIZE")


class LinuxLog(Feature):
    name = "linux_log"
    kernel_source = "log"
    title = "Messages for Linux's log"

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        if self.is_declared(analysis):
            yield Allocation(("board",), _SIZE)

    def is_declared(self, analysis: Analysis) -> bool:
        return not analysis.board.secure_console

    def tables(self, analysis: Analysis) -> None:
        return None
