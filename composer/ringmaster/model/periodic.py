"""What is released in every period: a core's tasks, and the tasks inside one of those."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from ringmaster.base.diagnostics import Diagnostic
from ringmaster.model.fields import (
    Budget,
    Duration,
    Name,
    PeriodOfRate,
    Section,
    integer,
    integer_or,
    optional,
    required,
)
from ringmaster.model.rules import KEYS_CONFLICT, MISSING_KEY
from ringmaster.syntax.node import Node

Priority = Annotated[int, integer(0, 2**31 - 1)]


class Recurring(Section):
    if TYPE_CHECKING:  # each kind describes these in its own words
        period: int | None
        rate: int | None
        budget: int
        deadline: int | None
        priority: int | None

    @classmethod
    def check_together(
        cls, node: Node, given: Collection[str], unknown: set[str], is_complete: bool
    ) -> Iterator[Diagnostic]:
        keys = {"period", "rate"}
        present = keys.intersection(given)
        if present == keys:
            places = node.key_label("rate"), node.key_label("period")
            yield KEYS_CONFLICT("`period` and `rate` are both given", *places)
        elif not present and not unknown & keys:
            at, remedy = node.key_label("period"), "add `period: 10ms`, or `rate: 100Hz`"
            yield MISSING_KEY("`period` is missing", at, *node.earlier_labels(), help=remedy)
        if len(present) == 1:
            unknown -= keys - present
        else:
            unknown |= keys

    @property
    def period_key(self) -> str:
        return "period" if self.period else "rate"

    @property
    def period_ns(self) -> int:
        return self.period or self.rate or 0

    @property
    def deadline_ns(self) -> int:
        return self.deadline or self.period_ns


class Periodic(Recurring):
    core: Annotated[int | Literal["auto"], integer_or("auto", 0, 255)] = optional(
        0, "The core that it runs on, counting from 0. With `auto`, one is chosen on which it fits."
    )
    period: Duration | None = optional(None, "The time between releases. Give this or `rate`.")
    # Held as the period that it means, rounded down.
    rate: PeriodOfRate | None = optional(None, "Releases per second, in place of `period`.")
    budget: Budget = required(
        "The processor time that each job gets. With `tasks`, `auto` is the least with which they "
        "meet their deadlines."
    )
    deadline: Duration | None = optional(
        None,
        "How soon after its release a job must have had its budget. At most the period, which is "
        "the default.",
    )
    priority: Priority | None = optional(
        None,
        "For `fp`: larger is more urgent. Give one to everything on a core, or to nothing, and "
        "they are chosen for you.",
    )


class InnerTask(Recurring):
    """A periodic thread, which runs in its enclave's budget or in Linux's reserve."""

    period: Duration | None = optional(None, "The time between releases. Give this or `rate`.")
    rate: PeriodOfRate | None = optional(None, "Releases per second, in place of `period`.")
    budget: Duration = required("The processor time that each job gets.")
    deadline: Duration | None = optional(
        None, "How soon a job must have had it. By default the period."
    )
    priority: Priority | None = optional(
        None,
        "Among these tasks, larger is more urgent. Give one to all, or to none, and the shorter "
        "deadline goes first.",
    )
    watchdog: Duration | None = optional(
        None, "This long without finishing a job is a fault of the whole enclave."
    )
    locks: dict[Name, Duration] = optional(
        {}, "The locks that it takes, each with the longest that it holds it."
    )
