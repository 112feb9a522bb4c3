"""Messages between enclaves."""

from typing import Annotated, Literal

from ringmaster.base.units import SIZE
from ringmaster.model.fields import (
    NAME_PATTERN,
    Duration,
    Name,
    Section,
    integer,
    matching,
    optional,
    quantity,
    required,
)
from ringmaster.model.linux_side import Tags

Stage = Annotated[str, matching(f"{NAME_PATTERN}(/{NAME_PATTERN})?", "ENCLAVE or ENCLAVE/TASK")]


class Channel(Section):
    """Messages in secure memory. Neither end ever waits."""

    kind: Literal["queue", "latest"] = optional(
        "queue", "A `queue` gives each message once, in order. `latest` gives the newest."
    )
    senders: tuple[Name, ...] = required("Up to 8 enclaves, or one for `latest`.")
    receivers: tuple[Name, ...] = required("One enclave, or up to 8 for `latest`.")
    size: Annotated[int, quantity(SIZE, 0, 1024)] = required("The largest message: at most 1KiB.")
    per_job: Annotated[int, integer(1, 1024)] = optional(
        1, "For a queue: the most messages that a sender may send in one job."
    )
    depth: Annotated[int, integer(1, 65536)] | None = optional(
        None, "For a queue: how many messages it keeps for each sender. By default, enough."
    )
    may_fill: bool = optional(False, "Whether a `depth` that can run out is accepted.")
    secrecy: Tags | None = optional(
        None,
        "The secrets that it carries, and the only ones that may enter it. Without the key, it "
        "takes on its senders'.",
    )
    integrity: Tags | None = optional(
        None,
        "Its tags of trust, which every sender must have. Without the key, it takes on its "
        "senders'.",
    )


class Chain(Section):
    """A way from an input to an output."""

    path: tuple[Stage, ...] = required(
        "Enclaves, or `ENCLAVE/TASK`, each with a channel to the next. The first and the last may "
        "be networks."
    )
    deadline: Duration = required(
        "How soon after a change in the first one's input the last must have acted."
    )
