"""One life of one enclave: its process, and the descriptors that lead to it."""

import os
import signal
import socket
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.tools.native import protocol
from ringmaster.tools.native.launch import launch_of


class Process:
    def __init__(
        self,
        enclave: EnclavePlan,
        program: Path,
        channels: int,
        variables: Mapping[str, str],
        stdin: int | None,
        under_gdb: bool,
    ) -> None:
        self.enclave, self.under_gdb = enclave, under_gdb
        self.is_ready = self.has_finding = False
        self.control, its_control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        its_signals, self._signals = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        inherited = {
            protocol.SUPERVISOR: its_control.fileno(),
            protocol.CHANNELS: channels,
            protocol.SIGNALS: its_signals,
        }
        numbers = {name: str(descriptor) for name, descriptor in inherited.items()}
        launch = launch_of(enclave, program, under_gdb, {**variables, **numbers})
        # In a session of its own, Ctrl-C doesn't reach it, and whatever it starts can be ended.
        pipe = None if under_gdb else subprocess.PIPE
        self.child = subprocess.Popen(
            launch.arguments,
            executable=launch.executable,
            env=launch.environment,
            stdin=stdin,
            stdout=pipe,
            stderr=pipe,
            pass_fds=list(inherited.values()),
            start_new_session=not under_gdb,
        )
        its_control.close()
        os.close(its_signals)
        self.end = os.pidfd_open(self.child.pid)
        """It becomes readable when the process has ended."""

    def answer(self, status: int, first: int = 0, second: int = 0) -> None:
        registers = protocol.REGISTERS.pack(0, first, second, 0, 0, 0)
        with suppress(OSError):  # it has just ended
            self.control.send(protocol.MESSAGE.pack(status, registers))

    def raise_signal(self, number: int) -> None:
        with suppress(OSError):
            os.write(self._signals, bytes([number]))

    def stop(self) -> int:
        """Returns its status, or the negative of the signal that has ended it."""
        if self.under_gdb:
            self.child.terminate()
        elif self.child.returncode is None:
            os.killpg(self.child.pid, signal.SIGKILL)
        return self.child.wait()

    def close(self) -> None:
        for pipe in filter(None, (self.child.stdout, self.child.stderr)):
            pipe.close()
        self.control.close()
        os.close(self._signals)
        os.close(self.end)
