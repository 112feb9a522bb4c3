"""The decisions about one drill, and the files that carry them into its image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ringmaster.backends.compose import command_line_file, render_system
from ringmaster.backends.templates import rendered
from ringmaster.base.errors import UsageError
from ringmaster.base.limits import c_constant
from ringmaster.base.output import File, component_files, fingerprint
from ringmaster.base.units import NANOSECONDS, at_most, divide_up
from ringmaster.features.calls import CallTables
from ringmaster.features.linux_restart import RestartTables
from ringmaster.features.supervision.tables import SupervisionTables
from ringmaster.features.tasks import TaskTables
from ringmaster.plan.enclaves import TaskPlan
from ringmaster.plan.linux import POWERS
from ringmaster.plan.system import Plan
from ringmaster.timing.edf import hardest_release
from ringmaster.tools.drill.inputs import Inputs
from ringmaster.tools.drill.parts import Parts, parts_of
from ringmaster.tools.drill.scenarios import Scenario
from ringmaster.tools.drill.wire import linux_parameters
from ringmaster.tools.qemu.machine import QUICK_BOOT

SHORTEST_DEFAULT = 250_000_000  # nanoseconds

# Several times what Linux needs of a core, in seconds, to boot or to restart every proxy.
_LINUX_WORK = 10
_YOCTO_WORK = 120  # with udev or systemd, and no shortcut in the kernel
_WORK_PER_PROXY = 2
_MOST_LISTED = c_constant("drill/linux/drill.h", "MAX_LISTED")


@dataclass(frozen=True)
class Script:
    scenarios: tuple[Scenario, ...]
    duration: int
    """Of each, in ticks."""
    lead: int
    """This far into each, a core's tasks of no longer a period are released at once ..."""
    stragglers: tuple[tuple[tuple[int, int], ...], ...]
    """... but for one, by scenario and core: its position, and how much later it is released."""
    patience: int
    """After this many ticks in one scenario, Linux is taken to be stuck."""
    parameters: Mapping[str, Sequence[int]]
    """For the Linux module."""
    kernel_args: tuple[str, ...]
    has_systemd: bool
    parts: Parts
    unread_registers: int
    """How many hidden devices are too many for `secure-reads`."""
    inputs: Inputs
    profiles: bool = False
    calibrates: bool = False

    def number_of(self, name: str) -> int:
        """0, which is the boot's, if that scenario is left out."""
        return next((n for n, each in enumerate(self.scenarios) if each.name == name), 0)


def write_script(
    plan: Plan,
    scenarios: tuple[Scenario, ...],
    duration_ns: int | None,
    is_yocto: bool = False,
    inputs: Inputs = (),
    soak_ns: int = 0,
    usual_ns: int = SHORTEST_DEFAULT,
) -> Script:
    board, hertz = plan.board, plan.board.timer_hz
    duration = max(1, (duration_ns or usual_ns) * hertz // NANOSECONDS)
    periods = [task.ticks.period for tasks in plan.cores for task in tasks]
    # It takes one period to line the releases up, and one for the jobs to end.
    if duration_ns is None:
        threads = plan.tables(TaskTables).enclaves.values()
        inner = (task.period for each in threads for task in each.tasks.values())
        duration = max(duration, 2 * max((*periods, *inner), default=0))
    elif duration < (least := 2 * min(periods, default=0)):
        shortest = at_most(divide_up(least * NANOSECONDS, hertz))
        raise UsageError("no enclave is sure of a job in so short a time", f"give it {shortest}")
    soak = soak_ns * hertz // NANOSECONDS
    lead = max([duration // 5, *(period for period in periods if 2 * period <= duration)])
    work = (_YOCTO_WORK if is_yocto else _LINUX_WORK) + _WORK_PER_PROXY * len(plan.proxied)
    allowed = sum(1 << bit for bit, each in enumerate(POWERS.values()) if each in plan.linux.powers)
    names = {each.name for each in scenarios}
    hang, silence = (
        _time_to_hang(plan) * ("hang" in names),
        plan.linux.silence * ("restarts" in names),
    )
    if plan.declares("linux_restart"):  # `power` must not ask for that
        allowed |= 1 << list(POWERS).index("reset")
    gic, hidden = board.gic, plan.linux.hidden_registers
    called = plan.tables(CallTables).enclaves
    return Script(
        scenarios=scenarios,
        duration=duration,
        lead=lead,
        stragglers=tuple(
            tuple(_straggler(plan, tasks, number, duration - lead) for tasks in plan.cores)
            for number in range(len(scenarios))
        ),
        patience=2 * duration
        + soak
        + hang
        + silence
        + int(work * hertz / _least_left_for_linux(plan)),
        parameters={
            "duration": [duration],
            "soak": [soak],
            "hang": [hang],
            "has_watchdog": [int(bool(plan.tables(RestartTables).boot_timeout))],
            "allowed": [allowed],
            "normal": [board.normal_ram.base, max(each.end for each in board.linux_ram)],
            "secure": board.secure_ram,
            "firmware": board.firmware_ram,
            "gic": [gic.version, gic.distributor.base, gic.cores.base, gic.redistributor_size],
            "quotas": [enclave.quota_pages for enclave in plan.enclaves],
            "proxied": [len(plan.proxied)],
            "devices": hidden[:_MOST_LISTED],
            "interrupts": [board.timer_interrupt, *plan.linux.lost_interrupts],
            "called": [each.index for each in plan.enclaves if each.name in called],
            **linux_parameters(plan),
        },
        # Yocto's kernel boots as it is shipped.
        kernel_args=() if is_yocto else QUICK_BOOT,
        has_systemd=is_yocto and plan.linux.init_manager == "systemd",
        parts=parts_of(plan),
        unread_registers=len(hidden[_MOST_LISTED:]),
        inputs=inputs or (None,) * len(plan.devices),
    )


def _time_to_hang(plan: Plan) -> int:
    """For each watched thread of one enclave to finish a job, hang, be stopped, and start again."""
    tables = plan.tables(SupervisionTables).enclaves.values()
    times = (
        2 * sum(each.start_timeout + 2 * t for t in each.watchdogs.values()) for each in tables
    )
    return max(times, default=0)


def stamp_of(plan: Plan, script: Script) -> str:
    """Tells this drill's image from any other that a board may boot."""
    return fingerprint({**render_system(plan), "script": File(repr(script).encode())})[:16]


def script_files(plan: Plan, script: Script) -> dict[str, File]:
    scripted = partial(rendered, plan, script=script)
    return {
        **command_line_file(plan, script.kernel_args),
        **{f"ringmaster/{name}": file for name, file in component_files("drill")},
        "drill/settings.h": scripted("drill/settings.h", stamp=stamp_of(plan, script)),
        # The image's init runs these in the order of their names, around the launchers.
        "drill/root/etc/init.d/0-drill": scripted("drill/init.sh", True, early=True),
        "drill/root/etc/init.d/zz-drill": scripted("drill/init.sh", True, early=False),
    }


def _straggler(plan: Plan, tasks: Sequence[TaskPlan], turn: int, time: int) -> tuple[int, int]:
    """Under EDF each task has a worst case of its own, so they take turns. It must lose ties."""
    positions = [position for position, task in enumerate(tasks) if task.parent is None]
    if plan.policy != "edf" or not positions:
        return 0, 0
    index = turn % len(positions)
    return positions[index], hardest_release([tasks[p].ticks for p in positions], index, time) + 1


def _least_left_for_linux(plan: Plan) -> float:
    loads = (
        sum(t.ticks.budget / t.ticks.period for t in tasks if not t.is_linux and not t.price)
        for tasks in plan.cores
    )
    return max(1 - max(loads), 0.05)
