"""Builds and boots a drill's image, and reads what its probe has measured."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ringmaster.backends.quick_image.image import build_drill_image
from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.plan.system import Plan
from ringmaster.tools.drill.exchanges import tallies
from ringmaster.tools.drill.parts import Part
from ringmaster.tools.drill.peer import Peer, plugged_in
from ringmaster.tools.drill.script import Script, script_files, stamp_of
from ringmaster.tools.drill.serial_link import SerialLink
from ringmaster.tools.kas import Kas
from ringmaster.tools.qemu.machine import boot, require_emulator
from ringmaster.tools.source_lines import SourceLines

_HALTED = "the secure OS has halted"
_SECONDS_TO_PRINT = 60
_HOST_SECONDS_PER_SECOND = 30  # several times what a busy host needs


class Figures(NamedTuple):
    jobs: int
    misses: int
    faults: int
    worst_response: int
    """In nanoseconds."""
    overruns: int = 0


class Usage(NamedTuple):
    """Of an enclave or a task, for `profile`. Times are in nanoseconds, and sizes in bytes."""

    jobs: int
    longest_run: int
    start_up: int
    unfinished: int
    """What the job under way had had, at the end."""
    stack: int
    heap: int = 0
    shared: int = 0
    room: int = 0
    """For the heap and the stack together."""


@dataclass
class Played:
    tried: int = 0
    granted: int = 0
    first_granted: str = ""
    enclaves: dict[str, Figures] = field(default_factory=dict)
    exits: dict[str, int] = field(default_factory=dict)
    missing_launchers: list[str] = field(default_factory=list)
    parts: dict[Part, Figures] = field(default_factory=dict)
    left_out: str = ""
    """What Linux could not do of the scenario."""
    frames_from_linux: int = 0
    forgeries: int = 0
    """Of those, which the networks' peers have seen."""


@dataclass
class Measurements:
    played: list[Played] = field(default_factory=list)
    """One for each scenario that was begun."""
    breakdown: str = ""
    """Why the last of those never ended, if it didn't."""
    fault_lines: dict[str, str] = field(default_factory=dict)
    restarts: dict[str, int] = field(default_factory=dict)
    """How often a supervisor has restarted each enclave."""
    unloaded: list[str] = field(default_factory=list)
    """Enclaves that have left for an update, and still lack it at the end."""
    has_figures: bool = True
    costs: dict[int, int] = field(default_factory=dict)
    """Nanoseconds, by the probe's enum cost."""
    is_emulated: bool = True
    has_heard_linux: bool = True
    has_peers: bool = False
    changed_registers: list[str] = field(default_factory=list)
    """Of the secure world's, in the scenario `registers`."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By `ENCLAVE` and by `ENCLAVE/TASK`."""


def measure(
    plan: Plan,
    script: Script,
    folder: Path,
    lock: Path,
    show: Callable[[bytes], object] = lambda _: None,
    announce: Callable[[str], object] = lambda _: None,
    timeout: float | None = None,
    link: SerialLink | None = None,
    kas: Kas | None = None,
) -> Measurements:
    """`show` gets both consoles, and `announce` each scenario's name as it begins.

    With `link`, someone boots the image on a board. Otherwise QEMU does.
    """
    if not link:
        require_emulator(plan.board, "to use the board itself, give its console with --serial")
    if not (plan.board.secure_console or plan.board.borrowed_console):
        hint = "give Linux's console `linux_needs: true` and one of the secure OS's drivers"
        raise UsageError(f"{plan.board.name} has no UART on which to give the results", hint)
    build = kas.build_drill_image if kas else build_drill_image
    image = build(plan, folder, lock, script_files(plan, script))
    image = replace(image, kernel_args=(*image.kernel_args, *script.kernel_args))
    is_emulated = plan.board.is_virtual or not link
    result = Measurements([Played()], has_figures=False, is_emulated=is_emulated)
    shares_console = not plan.board.secure_console
    result.has_heard_linux = not link or link.hears_linux or shares_console
    lines, secure = SourceLines(plan, image), bytearray()
    show = lines.added_to(show)

    def on_linux(text: bytes) -> None:
        show(text)
        if shares_console:
            secure.extend(text)
        for found in re.finditer(rb"drill (begins|granted|lacks|cannot) ([ -~]+)\n", text):
            kind, rest, number = found[1], found[2].decode(), len(result.played)
            if kind == b"granted":
                result.played[-1].first_granted = rest
            elif kind == b"cannot":
                result.played[-1].left_out = rest
            elif kind == b"lacks":
                result.played[-1].missing_launchers.append(rest)
            elif rest == str(number) and number < len(script.scenarios):
                announce(script.scenarios[number].name)
                result.played.append(Played())

    def on_secure(text: bytes) -> None:
        show(text)
        secure.extend(text)

    hertz, count = plan.board.timer_hz, len(script.scenarios)
    if timeout is None and link:
        timeout = _SECONDS_TO_PRINT + count * script.patience / hertz
    elif timeout is None:
        timeout = _HOST_SECONDS_PER_SECOND * (script.patience + count * script.duration) / hertz
    until = f"[secure] {_HALTED}"
    try:
        if link:
            link.await_boot(image, stamp_of(plan, script))
        announce(script.scenarios[0].name)
        if link:
            has_ended = link.follow(
                on_linux if shares_console else on_secure, on_linux, until, timeout
            )
        else:
            cards = [each.card for each in script.scenarios if each.card]
            with plugged_in(plan, script.scenarios, lambda: len(result.played) - 1) as cables:
                has_ended = boot(
                    plan.board,
                    image,
                    on_linux,
                    until,
                    timeout,
                    repeatable=True,
                    answer=on_secure,
                    wires=cables.wires,
                    cards=cards,
                    options=cables.options,
                )
                for peer in cables.peers:
                    _add_what_was_seen(plan, peer, result)
        if has_ended:
            _read_figures(plan, script, secure.decode(errors="replace"), lines, result)
        else:
            result.breakdown = f"no figures came in {timeout:g}s; try a longer --timeout"
    except UsageError:
        raise
    except RingmasterError as error:
        result.breakdown = str(error)
    return result


def _add_what_was_seen(plan: Plan, peer: Peer, result: Measurements) -> None:
    result.has_peers = True
    for number, part, answered, lost, worst in tallies(plan, peer, len(result.played) - 1):
        result.played[number].parts[part] = Figures(answered, lost, 0, worst)
    for number, played in enumerate(result.played):
        played.forgeries += peer.forgeries[number]
        played.frames_from_linux += peer.from_linux[number]


def _is_intact(figures: str) -> bool:
    said, _, rest = figures.rpartition("[secure] drill checksum ")
    checksum = 0
    for byte in "".join(re.findall(r"(?m)^\[secure\] drill (.*)$", said)).encode():
        checksum = (checksum * 31 + byte) % (1 << 32)
    return bool(re.match(rf"{checksum}\n\[secure\] drill end [01]\n", rest))


def _read_figures(
    plan: Plan, script: Script, console: str, lines: SourceLines, result: Measurements
) -> None:
    def nanoseconds(ticks: int) -> int:
        return divide_up(ticks * NANOSECONDS, plan.board.timer_hz)

    def row_of(counts: Iterable[Any]) -> Figures:
        row = Figures._make(counts)
        return row._replace(worst_response=nanoseconds(row.worst_response))

    def usage_of(counts: list[Any]) -> Usage:
        times = (nanoseconds(max(each, 0)) for each in counts[1:4])
        return Usage(counts[0], *times, *counts[4:])

    # Before this line, an enclave that owns the console can write anything.
    _, is_over, figures = console.rpartition("[secure] drill is over\n")
    if not is_over:
        reasons = re.findall(rf"\[secure\] (.*)\n\[secure\] {_HALTED}", console)
        result.breakdown = ": ".join([_HALTED, *reasons[-1:]])
        return
    if not _is_intact(figures):
        result.breakdown = "the figures were damaged on the serial line; check it, and drill again"
        return
    result.has_figures = True
    result.changed_registers = re.findall(r"(?m)^\[secure\] drill changed (\w+)$", figures)
    for kind, numbers in re.findall(r"^\[secure\] drill (\w+) ([-\d ]+)$", figures, re.MULTILINE):
        match kind, *map(int, numbers.split()):
            case "scenario", int(number), int(tried), int(granted):
                result.played += [Played() for _ in range(len(result.played), number + 1)]
                result.played[number].tried, result.played[number].granted = tried, granted
            case "enclave", int(number), int(index), *counts:
                result.played[number].enclaves[plan.enclaves[index].name] = row_of(counts)
            case "part", int(number), int(index), *counts:
                result.played[number].parts[script.parts.rows[index]] = row_of(counts)
            case "fault", int(index), int(pc), int(lr):
                name = plan.enclaves[index].name
                result.fault_lines[name] = lines.of_fault(name, pc, lr)
            case "exit", int(index), int(number), int(status):
                result.played[number].exits[plan.enclaves[index].name] = status
            case "supervised", int(index), int(count):
                result.restarts[plan.enclaves[index].name] = count
            case "unloaded", int(index):
                result.unloaded.append(plan.enclaves[index].name)
            case "hang", int(row), int(count), int(ticks):
                for played in result.played[script.number_of("hang") :][:1]:
                    played.parts[script.parts.hangs[row]] = row_of((count, 0, 0, ticks, 0))
            case "profile", int(index), *counts:
                result.usage[plan.enclaves[index].name] = usage_of(counts)
            case "task", int(row), *counts if script.parts.rows[row].kind == "tasks":
                result.usage[script.parts.rows[row].name] = usage_of(counts)
            case "cost", int(cost), int(ticks):
                result.costs[cost] = max(result.costs.get(cost, 0), nanoseconds(ticks))
            case "end", 0:
                result.breakdown = "the drill ended here, before Linux had finished the scenario"
