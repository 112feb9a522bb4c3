"""What owned devices receive in an emulated drill."""

from collections.abc import Sequence
from pathlib import Path

from ringmaster.base.errors import UsageError
from ringmaster.base.text import suggest, visible
from ringmaster.base.units import SIZE
from ringmaster.plan.system import Plan

_USUAL_TEXT = b"drill\n"
_MOST_BYTES = 16 << 10  # for all devices, in the room that the plan leaves in the kernel

Inputs = tuple[bytes | None, ...]
"""By the plan's devices: a UART's text, no bytes for bare interrupts, or None."""


def inputs_of(plan: Plan, files: Sequence[tuple[str, Path]] = ()) -> Inputs:
    uarts = [device.name for device in plan.devices if device.has_line]
    texts: dict[str, bytes] = {}
    for name, path in files:
        if name not in uarts:
            hint = suggest(name, uarts) if uarts else "no enclave owns one"
            raise UsageError(visible(f"`{name}` is not an enclave's UART"), hint)
        if name in texts:
            raise UsageError(f"`{name}` is given input twice")
        texts[name] = _read(path)
    if sum(map(len, texts.values())) > _MOST_BYTES:
        hint = "shorten it: a file is played again and again"
        raise UsageError(f"the input is over {SIZE.show(_MOST_BYTES)}", hint)
    # An empty file leaves its line silent.
    inputs = {name: texts.get(name, _USUAL_TEXT) or None for name in uarts}
    inputs |= {
        device.name: b"" for device in plan.devices if device.kind == "gpio" or not device.driver
    }
    return tuple(inputs.get(device.name) for device in plan.devices)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(visible(f"cannot read {path}: {error.strerror}")) from None
