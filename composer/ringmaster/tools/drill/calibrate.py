"""Measures a board's overheads, with two systems that drive the kernel down its longest paths."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ringmaster import compiler
from ringmaster.analysis.entities import LEVELS_CALIBRATED
from ringmaster.analysis.reach import controllers_of
from ringmaster.base.errors import RingmasterError
from ringmaster.base.resources import DATA
from ringmaster.base.text import aligned, listed
from ringmaster.base.units import DURATION, NANOSECONDS, divide_up
from ringmaster.checks.emulation import least_overheads
from ringmaster.features.channels.analysis import MOST_LANES
from ringmaster.features.tasks.analysis import MOST_THREADS
from ringmaster.model.board import Board, Overheads
from ringmaster.syntax.document import read_document
from ringmaster.tools.drill.formats import where
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from ringmaster.tools.drill.serial_link import SerialLink
from ringmaster.tools.kas import Kas

MARGIN_PERCENT = 10
FULL_SOAK = 600 * NANOSECONDS
"""A chip with no fan takes some minutes to throttle."""

_SCENARIOS = (
    *("spawn-storm", "idle", "load", "heat", "broadcasts", "gic-contention"),
    *("interrupts-masked", "smc-storm", "power", "secure-reads"),
)
_DURATION = 400_000_000
_CROWD = 1 << (LEVELS_CALIBRATED - 1)  # which the others take past a power of two
_ANY_OVERHEADS = dict.fromkeys(Overheads.model_fields, "30us") | {"per_task": "1us"}
_STEPS = {"per_task": 10, "minimum_budget": 10_000}  # to round up to, if not microseconds
# As the probe's enum cost.
_LEAVING, _LEAVING_AMID_CALL, _BETWEEN_TURNS, _ENCLAVE_CALL, _AFTER_ENCLAVE, _AFTER_ANY = range(6)

Json = dict[str, object]


@dataclass(frozen=True)
class Calibration:
    board: Board
    measured: Mapping[str, int]
    """The longest that was seen of each overhead, in nanoseconds."""
    least: Mapping[str, int] = field(default_factory=dict)
    """What `check` would warn of going under."""
    soak: int = 0
    """For how long Linux has heated the chip."""
    has_link: bool = False

    @property
    def is_emulated(self) -> bool:
        return self.board.is_virtual or bool(self.board.qemu and not self.has_link)

    @property
    def is_estimate(self) -> bool:
        return not self.board.is_virtual and (self.is_emulated or self.soak < FULL_SOAK)

    @property
    def proposed(self) -> Overheads:
        def padded(key: str) -> int:
            step = _STEPS.get(key, 1000)
            steps = divide_up(self.measured[key] * (100 + MARGIN_PERCENT), 100 * step)
            return max(steps * step, self.least.get(key, 0))

        return Overheads.partly_known({key: padded(key) for key in self.measured}, ())

    @property
    def too_low(self) -> list[str]:
        spare = {
            key: stated - self.measured[key]
            for key, stated in self.board.overheads.in_effect.items()
        }
        # It is measured only on top of a switch, so only their sum means anything.
        spare["linux_call"] += max(spare["switch"], 0)
        return [key for key in spare if spare[key] < 0]

    def as_text(self) -> str:
        verdict = f"its file allows too little for {listed(self.too_low)}" if self.too_low else "ok"
        rows = [(key, *map(DURATION.show, row.values())) for key, row in self._table().items()]
        header = ("overhead", "measured", "proposed", "in the file")
        title = f"{self.board.name}: {verdict} ({where(self.is_emulated)})"
        note = f"note: without a soak of {DURATION.show(FULL_SOAK)}, these are only estimates"
        if self.is_emulated:
            note = "note: for the hardware, these are only estimates; measure it with --serial"
        return "\n".join([title, *aligned([header, *rows]), *([note] if self.is_estimate else [])])

    def as_json(self) -> str:
        report = {
            "ok": not self.too_low,
            "board": self.board.name,
            "emulated": self.is_emulated,
            "soak_ns": self.soak,
            "estimated": self.is_estimate,
            "overheads": self._table(),
        }
        return json.dumps(report, indent=2)

    def _table(self) -> dict[str, dict[str, int]]:
        proposed = dict(self.proposed)
        return {
            key: {"measured_ns": self.measured[key], "proposed_ns": proposed[key], "stated_ns": ns}
            for key, ns in self.board.overheads.in_effect.items()
        }


def calibrated(
    board_file: Path,
    board: Board,
    announce: Callable[[str], object],
    link: SerialLink | None = None,
    timeout: float | None = None,
    kas: Kas | None = None,
    soak: int | None = None,
) -> Calibration:
    if soak is None:
        soak = FULL_SOAK if link else 0
    soak = max(soak, _DURATION)

    def costs(description: Path) -> dict[int, int]:
        # Whatever share the board keeps for Linux, this leaves it enough.
        plan = compiler.make_plan(compiler.despite_timing(compiler.check(description)))
        script = write_script(plan, chosen(plan, _SCENARIOS), _DURATION, bool(kas), soak_ns=soak)
        script = replace(script, calibrates=True)
        output, lock = description.with_name("out"), description.with_suffix(".lock")
        found = measure(plan, script, output, lock, link=link, timeout=timeout, kas=kas)
        if found.breakdown or not any(each.enclaves["child"].jobs for each in found.played):
            reason = found.breakdown or "Linux never shared the memory that it asked for"
            hint = "`ringmaster run` shows the consoles of a system on this board"
            hint = "see what Linux's console says" if link else hint
            raise RingmasterError(f"the calibration system has failed: {reason}", hint)
        return found.costs

    # kas merges only files of one Git repository, and the user's are likely in this one.
    with tempfile.TemporaryDirectory(prefix="calibration-", dir="." if kas else None) as folder:
        system = _system_on(board_file, board, Path(folder))
        description, busy = Path(folder, "calibration.yaml"), _busy_enclaves(board)
        system |= {"enclaves": busy | _crowd(board), "channels": _widest_channels()}
        announce("measuring under fixed priority")
        by_priority = costs(_write(description, system))
        announce("measuring under EDF")
        by_deadline = costs(_write(description, system | {"scheduler": "edf"}))
    has_floor = board.is_virtual and board_file.resolve().parent != DATA / "boards"
    least = least_overheads(board) if has_floor else {}
    return Calibration(board, overheads_from(by_priority, by_deadline), least, soak, bool(link))


def _system_on(board_file: Path, board: Board, folder: Path) -> Json:
    """A description with no enclaves yet. Its copy of the board is written to the folder."""
    # With these in place of its own, the result doesn't depend on the last.
    settings = read_document(board_file).plain()
    assert isinstance(settings, dict)
    # A poll is charged apart, and must not pass for the time between two time slices.
    if board.secure_console:
        settings["devices"][board.secure_console]["flow_control"] = True
    _write(folder / "board.yaml", settings | {"overheads": _ANY_OVERHEADS})
    linux = {"accept_risk": list(controllers_of(board))}
    system: Json = {"format": 1, "name": "calibration", "board": "board.yaml"}
    return system | {"linux": linux}


def overheads_from(
    by_priority: Mapping[int, int], by_deadline: Mapping[int, int]
) -> dict[str, int]:
    def longest(cost: int) -> int:
        return max(by_priority[cost], by_deadline[cost])

    switch, kernel_call = longest(_LEAVING), longest(_ENCLAVE_CALL)
    growth = max(0, *(by_deadline[c] - by_priority[c] for c in (_BETWEEN_TURNS, _AFTER_ENCLAVE)))
    # The longest preemption is so rare that only one run may meet it, whichever its policy.
    preemption = max(by_priority[_AFTER_ANY], by_deadline[_AFTER_ANY] - growth)
    return {
        "switch": switch,
        "interrupt": by_priority[_BETWEEN_TURNS],
        "per_task": divide_up(growth, 2 * LEVELS_CALIBRATED),
        "kernel_call": kernel_call,
        "linux_call": max(longest(_LEAVING_AMID_CALL), switch) - switch,
        "job_end": by_priority[_AFTER_ENCLAVE],
        "preemption": max(preemption, by_priority[_AFTER_ENCLAVE]),
        # Time to get into the enclave, and through one call.
        "minimum_budget": switch + kernel_call,
    }


def _enclave(program: str, period_us: int, budget_us: int, **settings: object) -> Json:
    home = "examples" if program == "spin" else "drill"
    times = {"period": f"{period_us}us", "budget": f"{budget_us}us"} if period_us else {}
    return {"source": str(DATA / home / "enclaves" / program), "memory": "64KiB"} | times | settings


def _busy_enclaves(board: Board) -> Json:
    """The periods share no factor, so that every path is cut into at every point."""
    console, last = board.secure_console, board.cores - 1
    uarts = [console] if console else []
    return {
        "ticks": _enclave("ticks", 2003, 200),
        "calls": _enclave("calls", 4999, 1201, core=last, memory="256KiB", shared_memory="2MiB")
        | {"devices": uarts, "interrupts": uarts, "args": [console or "none", "child"]},
        "child": _enclave("spin", 0, 0, parent="calls", budget="200us"),
        "spin": _enclave("spin", 7001, 1009),
        "late": _enclave("ticks", 3001, 200, core=last, start="proxy", shared_memory="12KiB"),
        "faults": _enclave("faults", 3989, 401, on_fault="restart"),
        "threads": _enclave("threads", 2503, 601, memory="1MiB", tasks=_most_tasks()),
    }


def _most_tasks() -> Json:
    """The first few are released often. The others give the queue its full depth."""
    return {
        f"t{n}": {"period": f"{5003 + 1009 * n if n < 3 else 190000 + 53 * n}us", "budget": "60us"}
        | {"locks": {"shared": "20us"}}
        for n in range(MOST_THREADS)
    }


def _crowd(board: Board) -> Json:
    """They are released one after another, until most are ready. They join the busier core."""
    core = board.cores - 1
    return {f"crowd{n}": _enclave("spin", 80000 + 150 * n, 900, core=core) for n in range(_CROWD)}


def _widest_channels() -> Json:
    others = [f"crowd{n}" for n in range(MOST_LANES)]
    return {
        "outwards": {"kind": "latest", "senders": ["calls"], "receivers": others, "size": 16},
        "inwards": {"senders": others, "receivers": ["calls"], "size": 16},
    }


def _write(path: Path, content: Json) -> Path:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")
    return path
