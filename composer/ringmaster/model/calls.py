"""Calls from Linux's programs to an enclave. Each field's text is what an editor shows."""

import re
from typing import Annotated

from ringmaster.base.diagnostics import BadInput
from ringmaster.base.units import SIZE
from ringmaster.model.fields import Name, Scalar, Section, optional, quantity, required
from ringmaster.model.rules import BAD_NAME

_UUID = "-".join(f"[0-9a-fA-F]{{{digits}}}" for digits in (8, 4, 4, 4, 12))


def _uuid(text: str) -> str:
    if not re.fullmatch(_UUID, text):
        remedy = "write its 32 digits as `uuidgen` does, in groups of 8-4-4-4-12"
        raise BadInput(BAD_NAME, f"`{text}` is not a UUID", remedy)
    return text.lower()


class Calls(Section):
    """Lets programs in Linux call it through libteec, as they would a trusted application."""

    uuid: Annotated[str, Scalar(_uuid, {"type": "string", "pattern": f"^{_UUID}$"})] = required(
        "What a client opens its session with."
    )
    callers: tuple[Name, ...] = optional((), "The `linux.services` that may call.")
    public: bool = optional(False, "Whether every other process may call too.")
    size: Annotated[int, quantity(SIZE, 0, 1 << 20)] = optional(
        2 << 10, "The most bytes in one call's buffers together. It comes out of `shared_memory`."
    )
