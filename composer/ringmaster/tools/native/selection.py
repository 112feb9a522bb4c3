"""Which enclaves a run has."""

from collections.abc import Sequence

from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import progress
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.tools.native.build import has_source

_HINT = "for a `binary` or a `recipe`, use your own build with this machine's compiler"


def selected_enclaves(plan: Plan, named: Sequence[EnclavePlan]) -> list[EnclavePlan]:
    """The named ones and then their children, or else all that can be compiled."""
    for enclave in named:
        if enclave.is_server:
            hint = "name its clients, which use this machine's loopback"
            raise RingmasterError(f"`{enclave.name}` is a network", hint)
        if not has_source(enclave):
            raise RingmasterError(f"`{enclave.name}` has no `source` to compile", _HINT)
    selected = {each.index: each for each in named}
    for enclave in plan.enclaves:
        if enclave.is_server or (named and enclave.parent not in selected):
            continue
        if has_source(enclave):
            selected[enclave.index] = enclave
        else:
            progress(f"note: `{enclave.name}` is left out, since it has no `source` to compile")
    if not selected:
        raise RingmasterError(f"no enclave of {plan.path} has a `source` to compile", _HINT)
    return list(selected.values())


def needs_supervisor(enclaves: Sequence[EnclavePlan]) -> bool:
    return len(enclaves) > 1 or enclaves[0].restarts or enclaves[0].first_device is not None
