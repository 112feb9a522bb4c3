from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.ownership import Claim, known_claims
from ringmaster.analysis.reach import controllers_of, controllers_over, linux_reach
from ringmaster.analysis.schedule import schedule_of
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.limits import PAGE
from ringmaster.base.text import listed
from ringmaster.base.units import DURATION
from ringmaster.checks.address_map import NOT_ALIGNED
from ringmaster.checks.memory import misaligned
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.features.supervision.checks import POLICY_UNUSED, WATCHDOG_TOO_SHORT
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE
from ringmaster.model.system import Enclave
from ringmaster.timing.core import keeps_linux_alive
from ringmaster.timing.tasks import Effort, NotProven

# A heartbeat is due four times in it, and Linux's tick may be 10ms.
_SHORTEST_WATCHDOG = 200_000_000
_SHORTEST_BOOT = 5_000_000_000
_UNWELCOME = {
    "panic": "a panic might not restart Linux",
    **dict.fromkeys(("maxcpus", "nr_cpus", "nosmp"), "Linux can't give pages back on every core"),
}
_LEAST_COPY = 4 << 20

LINUX_CANNOT_RESTART = Rule(
    "linux-cannot-restart",
    "`linux.on_failure` is `restart`, and something could go on writing to Linux's RAM.",
    "The secure OS must stop every bus master before it loads a fresh Linux. Only a `stage2` board "
    "lists them all. It can stop the cards of a PCIe host that has `pci_config`, and no other.",
    "use a board such as `qemu-virt-stage2`, and disable its other bus masters",
    "linux: {on_failure: restart, copy_size: 4MiB}",
)


def _asked_at(analysis: Analysis) -> list[Label]:
    is_asked = analysis.system.linux.on_failure == "restart"
    return [analysis.system_tree.label("linux", "on_failure")] if is_asked else []


@check(RESOURCES, each=_asked_at)
def bus_masters_can_be_stopped(analysis: Analysis, at: Label) -> Findings:
    board, found = analysis.board, controllers_of(analysis.board)
    if board.isolation != "stage2":
        yield LINUX_CANNOT_RESTART(f"{analysis.board_name} can't stop Linux's devices", at)
        return
    kept = linux_reach(analysis).controllers
    masters = [n for n in kept if "dma" in found[n].controls and found[n].pci_config is None]
    if fixed := [name for name in masters if not found[name].registers]:
        message = f"{analysis.board_name} can't stop the DMA of {listed(fixed)}"
        remedy = "give an enclave `may: [reset]`, to reset the whole machine when Linux is down"
        yield LINUX_CANNOT_RESTART(message, at, help=remedy)
    elif masters:
        remedy = f"add {listed(masters)} to `linux.disable`"
        yield LINUX_CANNOT_RESTART(
            f"nothing can stop the DMA of {listed(masters)}", at, help=remedy
        )


@check(RESOURCES, each=lambda analysis: known_claims(analysis) if _asked_at(analysis) else ())
def no_owner_aims_at_linux(analysis: Analysis, claim: Claim) -> Findings:
    """It could have given the device the address of a page that is taken back."""
    board, owner = analysis.board, claim.owner.settings
    if isinstance(owner, Enclave) and owner.has_proxy and claim.device in board.devices:
        over = controllers_over(board, board.devices[claim.device]).values()
        if any("dma" in each.controls for each in over):
            message = (
                f"{claim.device} could go on writing to the shared memory of `{claim.owner.name}`"
            )
            remedy = "give its owner a region in place of `shared_memory`"
            yield LINUX_CANNOT_RESTART(message, claim.at, *_asked_at(analysis), help=remedy)


@check(RESOURCES, each=_asked_at)
def images_can_be_copied(analysis: Analysis, _: Label) -> Findings:
    board, size = analysis.board, analysis.system.linux.copy_size
    at = analysis.system_tree.label("linux", "copy_size")
    if size % PAGE:
        yield misaligned(size, at)
    elif size < _LEAST_COPY:
        yield OUT_OF_RANGE("no Linux fits in that", at, help="the quick image needs about 56MiB")
    places = {
        ("linux", "device_tree", "base"): board.linux.device_tree.base,
        ("linux", "initramfs_address"): board.linux.initramfs_address,
    }
    found = board.controllers.items()
    places |= {("controllers", name, "pci_config"): each.pci_config or 0 for name, each in found}
    for place in (place for place, address in places.items() if address % PAGE):
        at = analysis.board_tree.label(*place)
        yield NOT_ALIGNED("to restart Linux, this must start a page", at, help="correct it")


@check(RESOURCES, each=_asked_at)
def powers_leave_restarts_alone(analysis: Analysis, at: Label) -> Findings:
    linux = analysis.system.linux
    for position, power in enumerate(linux.may):
        here = analysis.system_tree.label("linux", "may", position)
        if power == "reset":
            remedy = "remove `reset`; an enclave with `may: [reset]` can still reset the machine"
            yield KEYS_CONFLICT(
                "`reboot` can't both reset the machine and restart Linux alone",
                here,
                at,
                help=remedy,
            )
        elif power == "suspend" and "unplug" in linux.may and linux.watchdog:
            remedy = "remove `suspend` or `unplug`, or else `linux.watchdog`"
            yield KEYS_CONFLICT(
                "a Linux that sleeps is silent, and would be restarted", here, at, help=remedy
            )


@check(RESOURCES, each=_asked_at)
def fresh_linux_can_work(analysis: Analysis, at: Label) -> Findings:
    linux, label = analysis.system.linux, analysis.system_tree.label
    for position, argument in enumerate(linux.kernel_args):
        if reason := _UNWELCOME.get(argument.partition("=")[0]):
            here = label("linux", "kernel_args", position)
            yield KEYS_CONFLICT(f"with `{argument}`, {reason}", here, at, help="remove it")
    if linux.boot_timeout < _SHORTEST_BOOT:
        remedy = f"give it at least {DURATION.show(_SHORTEST_BOOT)}, and more than a boot takes"
        here = label("linux", "boot_timeout")
        yield WATCHDOG_TOO_SHORT("no Linux boots so soon", here, help=remedy)


@check(RESOURCES)
def keys_have_a_restart(analysis: Analysis) -> Findings:
    linux, label = analysis.system.linux, analysis.system_tree.key_label
    for key in sorted({"boot_timeout", "copy_size"} & linux.model_fields_set):
        if linux.on_failure != "restart":
            remedy = "add `on_failure: restart`, or remove this"
            yield POLICY_UNUSED("Linux is never restarted", label("linux", key), help=remedy)
        elif key == "boot_timeout" and not linux.watchdog:
            remedy = "add `watchdog: 3s`, or remove this"
            yield POLICY_UNUSED("Linux has no watchdog", label("linux", key), help=remedy)


@check(RESOURCES, each=enclaves)
def askers_have_a_restart(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    given = enclave.settings
    places = [
        enclave.label("may", at) for at, each in enumerate(given.may) if each == "restart-linux"
    ]
    places += [enclave.label("restart", "then")] if given.restart.then == "restart-linux" else []
    if places and not _asked_at(analysis):
        remedy = "set `linux.on_failure` to `restart`"
        yield POLICY_UNUSED("the secure OS keeps no copy of Linux", *places, help=remedy)


@check(TIMING)
def linux_can_keep_its_watchdog(analysis: Analysis) -> Findings:
    if not (timeout := analysis.system.linux.watchdog):
        return
    at = analysis.system_tree.label("linux", "watchdog")
    if timeout < _SHORTEST_WATCHDOG:
        remedy = f"give it at least {DURATION.show(_SHORTEST_WATCHDOG)}"
        yield WATCHDOG_TOO_SHORT("Linux's heartbeat can't be so regular", at, help=remedy)
        return
    for core in (each for each in schedule_of(analysis) if not each.has_a_miss):
        timing = core.timing._replace(kernel=core.timing.kernel._replace(longest_gap=timeout // 2))
        try:
            is_heard = keeps_linux_alive(timing, Effort())
        except NotProven:
            is_heard = False
        if not is_heard:
            message = f"enclaves can keep Linux off core {core.core} for over half of that"
            yield WATCHDOG_TOO_SHORT(message, at, help="lengthen it, or give Linux a reserve there")
