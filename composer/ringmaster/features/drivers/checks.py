"""A driver in an enclave reaches its own device, and can harm nothing else."""

from ringmaster.analysis.core import Analysis, Entry, devices, enclaves
from ringmaster.analysis.ownership import Claim
from ringmaster.analysis.reach import controllers_over, linux_reach
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import PAGE, c_constant
from ringmaster.base.text import listed, nearest
from ringmaster.checks.address_map import doubtful_places
from ringmaster.checks.devices import ACCEPTANCE_UNUSED
from ringmaster.checks.references import excess
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.features.drivers.analysis import driven_claims, powers_of
from ringmaster.model.devices import KERNEL_REACH, Device
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE
from ringmaster.model.system import Enclave
from ringmaster.platform.drivers import DRIVERS

_MOST_REGISTERS = c_constant("secure-os/features/registers.h", "MOST_REGISTER_RULES")

DEVICE_NEEDS_REGISTERS = Rule(
    "device-needs-registers",
    "An enclave would drive a device that can't be mapped into it.",
    "A page is the least that can be mapped, so the owner of a smaller device would reach its "
    "neighbours. Nor can a mapping keep it from `reserved_pins`.",
    "list the device's `registers` in the board file, so that the secure OS checks each access",
)
DRIVER_UNCONFINED = Rule(
    "driver-unconfined",
    "An enclave would drive a bus master, or a device that controls clocks, pins or voltage.",
    "A mistake in its driver could then change or stop any enclave. The board file lists such "
    "devices under `controllers`.",
    "confine it in the board file or, to live with that, list it under the enclave's `accept_risk`",
)
DRIVER_MISTYPED = Rule(
    "driver-mistyped",
    "An owned device's `driver` is very like one of the kernel's.",
    "With any other word than those, the owner must drive the device itself, and "
    "`rm_device_read` fails.",
    "correct it, or choose a word that is less alike",
    severity="warning",
)
CONTROLLER_SHARED = Rule(
    "controller-shared",
    "An enclave drives part of a controller, and Linux keeps another part.",
    "Through its part, Linux could disturb the enclave's.",
    "list the controller under `linux.disable`",
)


@check(RESOURCES, each=driven_claims)
def device_can_be_mapped(analysis: Analysis, claim: Claim) -> Findings:
    name, device = claim.device, analysis.board.devices[claim.device]
    if not device.registers and (device.size < PAGE or device.reserved_pins):
        reason = "is smaller than a page" if device.size < PAGE else "has reserved pins"
        message = f"{name} {reason}, and the secure OS has no `{device.driver}` driver"
        yield DEVICE_NEEDS_REGISTERS(message, claim.at, *analysis.board_labels("devices", name))


@check(RESOURCES, each=driven_claims)
def driver_is_no_typo(analysis: Analysis, claim: Claim) -> Findings:
    """A word of the same length with another digit, such as `pl031`, is another part's name."""
    word = analysis.board.devices[claim.device].driver
    plain = word.lower().replace("_", "-")
    close = nearest(plain, DRIVERS)
    if close and (sorted(close) == sorted(plain) or abs(len(close) - len(plain)) == 1):
        yield DRIVER_MISTYPED(
            f"the secure OS has no `{word}` driver, so its owner must drive {claim.device}",
            *analysis.board_labels("devices", claim.device, "driver"),
            claim.at,
            help=f"did you mean `{close}`?",
        )


@check(RESOURCES, each=driven_claims)
def driver_is_confined(analysis: Analysis, claim: Claim) -> Findings:
    name, owner = claim.device, analysis.system.enclaves[claim.owner.name]
    powers = powers_of(analysis.board, analysis.board.devices[name])
    if powers and name not in owner.accept_risk:
        harm = "reach secure memory by DMA" if "dma" in powers else f"control {listed(powers)}"
        limit = "give its controller `reaches`" if "dma" in powers else "list its `registers`"
        yield DRIVER_UNCONFINED(
            f"through {name}, `{claim.owner.name}` could {harm}",
            claim.at,
            help=f"{limit} in the board file or, to live with that, give `{claim.owner.name}` "
            f"`accept_risk: [{name}]`",
        )


@check(RESOURCES, each=driven_claims)
def master_has_one_user(analysis: Analysis, claim: Claim) -> Findings:
    board = analysis.board
    if board.isolation == "bus" or doubtful_places(analysis):
        return
    decided = {*analysis.system.linux.accept_risk}
    for name, each in controllers_over(board, board.devices[claim.device]).items():
        if "dma" in each.controls and name in {*linux_reach(analysis).controllers} - decided:
            message = f"{claim.device} is a part of `{name}`, and Linux has the rest"
            yield CONTROLLER_SHARED(message, claim.at, help=f"add `{name}` to `linux.disable`")


@check(RESOURCES, each=enclaves)
def accepted_risks_are_owned(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    for position, device in enumerate(enclave.settings.accept_risk):
        if device not in enclave.settings.devices:
            at = enclave.label("accept_risk", position)
            yield ACCEPTANCE_UNUSED(f"`{enclave.name}` doesn't own `{device}`", at)


@check(RESOURCES, each=devices)
def registers_are_the_devices(_: Analysis, device: Entry[Device]) -> Findings:
    given, at = device.settings, device.key_label("registers")
    if not given.registers and device.tree.find(*device.path).child("registers"):
        remedy = "list at least one, or remove the key to map the whole device"
        yield OUT_OF_RANGE("the list of registers is empty", at, help=remedy)
    if given.registers and given.has_kernel_driver:
        message = f"the secure OS drives a `{given.driver}` itself"
        remedy = "remove `registers`, or give `driver` a word of your own"
        yield KEYS_CONFLICT(message, at, device.label("driver"), help=remedy)
    yield from excess(device.name, "registers", given.registers, _MOST_REGISTERS, at)
    first: dict[int, int] = {}
    for position, each in enumerate(given.registers):
        at = device.label("registers", position, "offset")
        last = min(given.size, KERNEL_REACH) // 4 * 4 - 4
        if each.offset > last or each.offset % 4:
            remedy = f"use a multiple of 4 from 0 to {last:#x}, counted from the device's base"
            yield OUT_OF_RANGE(f"there is no register at {each.offset:#x}", at, help=remedy)
        elif pins := [str(pin) for pin in given.reserved_pins if each.write >> pin & 1]:
            at, also = device.label("registers", position, "write"), device.label("reserved_pins")
            message = f"these bits have the reserved {'pins' if pins[1:] else 'pin'} {listed(pins)}"
            yield KEYS_CONFLICT(message, at, also, help="leave the bit of each such pin out")
        elif (other := first.setdefault(each.offset, position)) != position:
            also = device.label("registers", other, "offset")
            yield KEYS_CONFLICT(f"{each.offset:#x} is listed twice", at, also, help="keep one")
