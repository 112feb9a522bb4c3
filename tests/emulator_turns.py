"""Lets the campaign's lanes share one emulator: a lane builds while another one's QEMU runs.

A boot test has the turn from start to end, except while it builds and inside `lent`. As a program,
this is the `ringmaster` command, which takes the turn for as long as its QEMU runs.
"""

import fcntl
import os
import runpy
import threading
from contextlib import contextmanager

from ringmaster.backends.quick_image.workspace import Workspace
from ringmaster.tools.qemu import machine

LOCK = os.environ.get("RINGMASTER_EMULATOR_LOCK")
_descriptor = os.open(LOCK, os.O_CREAT | os.O_RDONLY, 0o644) if LOCK else None
_has_turn = False


def _hold(is_wanted):
    global _has_turn
    if LOCK:
        fcntl.flock(_descriptor, fcntl.LOCK_EX if is_wanted else fcntl.LOCK_UN)
    _has_turn = is_wanted


@contextmanager
def _holding(is_wanted):
    before = _has_turn
    _hold(is_wanted)
    try:
        yield
    finally:
        _hold(before)


def turn():
    return _holding(True)


def can_lend():
    """Another thread may have a machine running."""
    return bool(LOCK) and _has_turn and threading.active_count() == 1


def lent():
    """A QEMU that this process starts meanwhile takes the turn back."""
    return _holding(_has_turn and not can_lend())


@contextmanager
def _supervised_in_turn(*arguments, supervised=machine.supervised, **options):
    with turn(), supervised(*arguments, **options) as qemu:
        yield qemu


def _make_out_of_turn(*arguments, make=Workspace.make, **options):
    with lent():
        return make(*arguments, **options)


if LOCK:
    machine.supervised = _supervised_in_turn
    Workspace.make = _make_out_of_turn

if __name__ == "__main__":
    runpy.run_module("ringmaster", run_name="__main__")
