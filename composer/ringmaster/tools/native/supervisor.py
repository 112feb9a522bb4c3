"""Starts, restarts and ends the enclaves' processes, as the secure OS's lifecycle.c does."""

import errno
import os
import selectors
import signal
import socket
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

from ringmaster.base.errors import RingmasterError
from ringmaster.base.limits import abi_constant
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.linux import Launcher
from ringmaster.plan.system import Plan
from ringmaster.tools.native.devices import Terminal
from ringmaster.tools.native.output import Output, Receiver
from ringmaster.tools.native.process import Process
from ringmaster.tools.native.protocol import MESSAGE, REGISTERS, Request, device_variable

_SIGNAL_LIMIT = abi_constant("events.h", "RM_SIGNAL_LIMIT")
_FAULTS = {signal.Signals[f"SIG{x}"] for x in ("SEGV", "BUS", "ILL", "FPE", "TRAP", "ABRT", "KILL")}
_MOST_LAST_READS = 64  # more than a pipe or a terminal holds


class EnclaveFailed(RingmasterError):
    def __init__(self, message: str, exit_status: int = 1) -> None:
        super().__init__(message)
        self.exit_status = exit_status


def _stdin_of(launcher: Launcher) -> str:
    """The arguments name it if the proxy opens it as its own user."""
    return dict(pairwise(launcher.arguments)).get("--stdin", launcher.streams["stdin"])


class Supervisor:
    """Enclaves go by their indices, which are also the handles of children."""

    def __init__(
        self,
        plan: Plan,
        programs: Mapping[str, Path],
        terminals: Sequence[Terminal],
        output: Output,
        debugged: EnclavePlan | None,
    ) -> None:
        self._plan, self._programs, self._terminals = plan, programs, terminals
        self._output, self._debugged = output, debugged
        self._enclaves = {each.index: each for each in plan.enclaves if each.name in programs}
        self._selector = selectors.DefaultSelector()
        self._channels = os.memfd_create("channels")
        self._processes: dict[int, Process] = {}
        self._restarts: Counter[int] = Counter()
        self._restart_times: dict[int, int] = {}
        self._endings: dict[int, tuple[int, int]] = {}
        """The signal and the status of each child that has yet to be reaped."""
        self.power_on: int | None = None
        self.exited: set[str] = set()
        self.handled_faults: Counter[str] = Counter()
        self.failures: list[EnclaveFailed] = []
        """What ends the run."""

    @property
    def has_enclaves(self) -> bool:
        return bool(self._processes or self._restart_times)

    @property
    def is_amid_report(self) -> bool:
        return any(each.has_finding for each in self._processes.values())

    def start(self) -> None:
        for terminal in self._terminals:
            if terminal.unwired_end is not None:
                show = self._output.receiver(terminal.device.name, sys.stdout.buffer)
                is_text = terminal.device.kind == "uart"
                self._listen(terminal.unwired_end, show if is_text else lambda _: None)
        for enclave in self._enclaves.values():
            if enclave.parent not in self._enclaves:
                self._launch(enclave)

    def serve(self, seconds: float) -> None:
        """Deals with what happens first, or returns after that time."""
        now = time.monotonic_ns()
        waits = ((due - now) / 1e9 for due in self._restart_times.values())
        for key, _ in self._selector.select(min([seconds, *waits])):
            # An earlier event may have closed the descriptor, or given its number to another.
            if self._selector.get_map().get(key.fd) is key:
                key.data()
        for index, due in list(self._restart_times.items()):
            if due <= time.monotonic_ns():
                del self._restart_times[index]
                self._launch(self._enclaves[index])
        self._output.flush(only_stale=True)

    def stop(self) -> None:
        for process in self._processes.values():
            process.stop()
        while self._processes:
            self._retire(next(iter(self._processes.values())))
        self._output.flush()

    def _watch(self, descriptor: int, handler: Callable[[], object]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, handler)

    def _forget(self, descriptor: int) -> None:
        with suppress(KeyError):
            self._selector.unregister(descriptor)

    def _listen(self, descriptor: int, receive: Receiver) -> None:
        def read() -> None:
            if data := os.read(descriptor, 65536):
                receive(data)
            else:
                self._forget(descriptor)

        self._watch(descriptor, read)

    def _launch(self, enclave: EnclavePlan) -> None:
        owned = (each for each in self._terminals if each.device.owner == enclave.index)
        variables = {device_variable(each.device): each.path for each in owned}
        program, under_gdb = self._programs[enclave.name], enclave is self._debugged
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(self._standard_input(enclave))
            file.seek(0)
            stdin = None if len(self._enclaves) == 1 or under_gdb else file.fileno()
            process = Process(enclave, program, self._channels, variables, stdin, under_gdb)
        self._processes[enclave.index] = process
        for pipe, stream in (process.child.stdout, sys.stdout), (process.child.stderr, sys.stderr):
            if pipe:
                self._listen(pipe.fileno(), self._output.receiver(enclave.name, stream.buffer))
        self._watch(process.control.fileno(), partial(self._take_request, process))
        self._watch(process.end, partial(self._on_end, process))

    def _standard_input(self, enclave: EnclavePlan) -> bytes:
        """What its proxy would give it, if that is a file of the image."""
        paths = (_stdin_of(e) for e in self._plan.linux.launchers if e.enclave == enclave.name)
        file = self._plan.linux.files.get(next(paths, ""))
        return file.read() if file else b""

    def _take_request(self, process: Process) -> None:
        try:
            message = process.control.recv(MESSAGE.size, socket.MSG_DONTWAIT)
        except ConnectionResetError:
            message = b""
        if len(message) != MESSAGE.size:
            self._forget(process.control.fileno())
            return
        request, registers = MESSAGE.unpack(message)
        handle, number, *_ = REGISTERS.unpack(registers)
        if request == Request.READY:
            self._on_ready(process)
        elif request == Request.FINDING:
            process.has_finding = not process.under_gdb
        elif request == Request.SPAWN:
            self._spawn(process, os.fsdecode(registers.rstrip(b"\0")))
        elif handle not in self._children_of(process.enclave):
            process.answer(-errno.ECHILD)
        elif request == Request.SIGNAL:
            process.answer(self._signal_child(handle, number))
        elif handle in self._endings:
            process.answer(0, *self._endings.pop(handle))
        else:
            process.answer(-errno.EAGAIN)

    def _on_ready(self, process: Process) -> None:
        # Under gdb, one process can run the program again.
        is_first_time, process.is_ready = not process.is_ready, True
        if self.power_on is None:
            self._power_on_if_ready()
            return
        process.answer(0, self.power_on, self._restarts[process.enclave.index])
        # Its parent's rm_spawn ends only now, since loading is the parent's time on the board too.
        if (parent := self._parent_of(process)) and is_first_time:
            parent.answer(process.enclave.index)

    def _power_on_if_ready(self) -> None:
        """They start together, or a sender would fill its queue before the receiver had loaded."""
        if all(each.is_ready for each in self._processes.values()):
            self.power_on = time.monotonic_ns()
            for process in self._processes.values():
                process.answer(0, self.power_on)

    def _children_of(self, parent: EnclavePlan) -> list[int]:
        """From their spawning until they are reaped."""
        spawned = (*self._processes, *self._endings)
        return [index for index in spawned if self._enclaves[index].parent == parent.index]

    def _spawn(self, parent: Process, name: str) -> None:
        family = (each for each in self._enclaves.values() if each.parent == parent.enclave.index)
        if not (child := next((each for each in family if each.name == name), None)):
            parent.answer(-errno.ENOENT)
        elif child.index in self._children_of(parent.enclave):
            parent.answer(-errno.EBUSY)
        else:
            self._launch(child)

    def _parent_of(self, process: Process) -> Process | None:
        parent = process.enclave.parent
        return None if parent is None else self._processes.get(parent)

    def _signal_child(self, handle: int, number: int) -> int:
        if not 0 < number < _SIGNAL_LIMIT:
            return -errno.EINVAL
        if child := self._processes.get(handle):
            if number == signal.SIGKILL:
                self._retire(child)
                self._end_child(child, number, 0)
            else:
                child.raise_signal(number)
        return 0

    def _end_child(self, child: Process, end_signal: int, status: int) -> None:
        if parent := self._parent_of(child):
            self._endings[child.enclave.index] = end_signal, status
            parent.raise_signal(signal.SIGCHLD)

    def _retire(self, process: Process) -> int:
        """Ends it and its children, and passes their last output on. Returns its status."""
        status, name = process.stop(), process.enclave.name
        del self._processes[process.enclave.index]
        pipes = [each.fileno() for each in (process.child.stdout, process.child.stderr) if each]
        self._read_last([*pipes, *(each.unwired_end for each in self._terminals)])
        with suppress(OSError):
            while message := process.control.recv(MESSAGE.size, socket.MSG_DONTWAIT):
                process.has_finding |= message[0] == Request.FINDING and not process.under_gdb
        if process.has_finding:
            self.failures.append(EnclaveFailed(f"a sanitizer has stopped `{name}`, as shown above"))
        for descriptor in (*pipes, process.control.fileno(), process.end):
            self._forget(descriptor)
        process.close()
        for index in self._children_of(process.enclave):
            if self._endings.pop(index, None) is None:
                self._retire(self._processes[index])
        return status

    def _read_last(self, descriptors: Sequence[int | None]) -> None:
        for _ in range(_MOST_LAST_READS):
            if not (ready := [key for key, _ in self._selector.select(0) if key.fd in descriptors]):
                return
            for key in ready:
                key.data()

    def _on_end(self, process: Process) -> None:
        enclave, status = process.enclave, self._retire(process)
        if process.has_finding:
            return
        if enclave.runtime.has_libc and status < 0 and -status not in _FAULTS:
            status = 128 - status  # as the POSIX layer ends a program at a fatal signal
        if process.under_gdb:
            self.exited.add(enclave.name)
        elif not process.is_ready:
            self.failures.append(EnclaveFailed(f"`{enclave.name}` has ended before it could start"))
        elif status < 0:
            self._on_fault(process, signal.strsignal(-status) or f"signal {-status}")
        elif self._parent_of(process):
            self.exited.add(enclave.name)
            self._end_child(process, 0, status)
        elif status:
            message = f"`{enclave.name}` has exited with status {status}"
            self.failures.append(EnclaveFailed(message, status))
        else:
            self.exited.add(enclave.name)
            if len(self._enclaves) > 1:
                self._output.say(f"{enclave.name} has exited with status 0")

    def _on_fault(self, process: Process, cause: str) -> None:
        enclave = process.enclave
        if self._parent_of(process):
            self._output.say(f"{enclave.name} has faulted: {cause}")
            self._end_child(process, signal.SIGSEGV, 0)
        elif enclave.restarts:
            self._output.say(f"{enclave.name} was restarted: {cause}")
            self._restarts[enclave.index] += 1
            self._restart_times[enclave.index] = time.monotonic_ns() + enclave.period
        else:
            self.failures.append(EnclaveFailed(f"`{enclave.name}` has faulted: {cause}"))
            return
        self.handled_faults[enclave.name] += 1
