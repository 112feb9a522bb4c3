"""The board's watchdog."""

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import secured_devices
from ringmaster.analysis.reach import linux_reach
from ringmaster.base.addresses import AddressRange, overlap, pages_of
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import PAGE, c_constant
from ringmaster.base.text import listed
from ringmaster.base.units import DURATION
from ringmaster.checks.address_map import NOT_ALIGNED, RANGES_OVERLAP
from ringmaster.checks.references import excess, missing
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.features.supervision.analysis import start_timeout, watched_in
from ringmaster.features.supervision.checks import WATCHDOG_TOO_SHORT
from ringmaster.model.rules import MISSING_KEY, OUT_OF_RANGE
from ringmaster.model.supervision import HardwareWatchdog
from ringmaster.platform.watchdogs import WATCHDOGS

_MOST_REQUIRED = c_constant("secure-os/features/supervision.h", "WATCHDOG_MOST_ENCLAVES")
_KERNELS_ADDRESSES = 64 << 30

WATCHDOG_UNUSABLE = Rule(
    "watchdog-unusable",
    "The hardware watchdog is missing, or Linux could keep it from being fed.",
    "The board file must have a `watchdog` that Linux can't reach. Each enclave that it requires "
    "must start at boot, and have a `watchdog` of its own, which says when it is healthy.",
    "use a board that has one, and take its controller from Linux",
    "watchdog: {timeout: 2s, requires: [a]}\nenclaves:\n  a: {watchdog: 100ms}",
)


def _wanted(analysis: Analysis) -> list[HardwareWatchdog]:
    return [analysis.system.watchdog] if analysis.system.watchdog else []


@check(RESOURCES, each=_wanted)
def watchdog_is_the_secure_worlds(analysis: Analysis, _: HardwareWatchdog) -> Findings:
    board, at = analysis.board, analysis.system_tree.key_label("watchdog")
    if not board.watchdog:
        remedy = "remove this, and let an enclave with `may: [reset]` watch the others"
        yield WATCHDOG_UNUSABLE(f"{analysis.board_name} has no hardware watchdog", at, help=remedy)
        return
    page, base = (
        pages_of(AddressRange(board.watchdog.base, 4)),
        analysis.board_tree.label("watchdog", "base"),
    )
    if board.watchdog.base % PAGE or board.watchdog.base >= _KERNELS_ADDRESSES:
        yield NOT_ALIGNED("a watchdog must start a page, below 64GiB", base, help="correct it")
    others = {name: board.devices[name] for name in secured_devices(analysis)}
    for name in (name for name, device in others.items() if overlap(page, pages_of(device))):
        yield RANGES_OVERLAP(f"the watchdog shares a page with {name}", base)
    windows = (each for each in linux_reach(analysis).windows if each.access != "read-only")
    if any(overlap(page, range(each.base, each.end)) for each in windows):
        found = board.controllers.items()
        over = [n for n, c in found if any(overlap(page, pages_of(part)) for part in c.registers)]
        remedy = f"add {listed(over)} to `linux.disable`" if over else "correct the board file"
        yield WATCHDOG_UNUSABLE("Linux could feed the watchdog itself", at, help=remedy)


@check(RESOURCES, each=_wanted)
def timeout_can_be_set(analysis: Analysis, wanted: HardwareWatchdog) -> Findings:
    if fitted := analysis.board.watchdog:
        kind = WATCHDOGS[fitted.driver]
        most = kind.step * kind.most_steps
        if wanted.timeout % kind.step or wanted.timeout > most:
            yield OUT_OF_RANGE(
                f"this watchdog can't count {DURATION.show(wanted.timeout)}",
                analysis.system_tree.label("watchdog", "timeout"),
                help=f"use a multiple of {DURATION.show(kind.step)}, up to {DURATION.show(most)}",
            )


@check(RESOURCES, each=_wanted)
def required_enclaves_feed_it(analysis: Analysis, wanted: HardwareWatchdog) -> Findings:
    found, tree = analysis.system.enclaves, analysis.system_tree
    listing = tree.key_label("watchdog", "requires")
    if not wanted.requires:
        yield MISSING_KEY("nothing would feed the watchdog", listing, help="list an enclave")
    yield from excess("the watchdog", "enclaves", {*wanted.requires}, _MOST_REQUIRED, listing)
    for position, name in enumerate(wanted.requires):
        at = tree.label("watchdog", "requires", position)
        if not (enclave := found.get(name)):
            yield from missing("enclave", name, found, at)
        elif enclave.parent or enclave.start != "boot":
            remedy = "require an enclave that does"
            yield WATCHDOG_UNUSABLE(f"`{name}` doesn't start at boot", at, help=remedy)
        elif not (own := [each.timeout for each in watched_in(name, enclave)]):
            remedy = "give it a `watchdog`, which says when it is healthy"
            yield WATCHDOG_UNUSABLE(f"`{name}` has no watchdog of its own", at, help=remedy)
        elif wanted.timeout <= (
            longest := max(enclave.restart.delay + start_timeout(name, enclave), *own)
        ):
            yield WATCHDOG_TOO_SHORT(
                f"`{name}` may take {DURATION.show(longest)} to finish a job",
                tree.label("watchdog", "timeout"),
                at,
                help="lengthen this, or cut its `start_timeout`, `restart.delay` and `watchdog`",
            )
