"""What there is to schedule, and what the kernel charges for it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.terms import Demand, Entity
from ringmaster.model.board import Overheads
from ringmaster.model.fields import Section
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import as_far_as_known, known
from ringmaster.syntax.node import Place
from ringmaster.timing.core import Kernel
from ringmaster.timing.tasks import Costs

LEVELS_CALIBRATED = 6
"""Of the run queue's tree, which then has 64 ranks."""


@derived
def entities(analysis: Analysis) -> list[Entity]:
    """A child is not scheduled by itself, and comes with its parent."""
    return list(as_far_as_known(*_groups(analysis)))


def _groups(analysis: Analysis) -> list[Iterable[Entity]]:
    servers = (each.servers(analysis) for each in analysis.extensions)
    return [_parents(analysis), _reserves(analysis), *servers]


def _parents(analysis: Analysis) -> Iterator[Entity]:
    children = {each.name for each in child_entities(analysis)}
    for name, enclave in analysis.system.enclaves.items():
        if name not in children:
            own = families(analysis).get(name, {}).items()
            yield _enclave(name, enclave)._replace(children=tuple(_enclave(*each) for each in own))


def _reserves(analysis: Analysis) -> Iterator[Entity]:
    for position, reserve in enumerate(analysis.system.linux.reserve):
        yield Entity("reserve", ("linux", "reserve", position), reserve, "Linux's reserve")


def _enclave(name: str, enclave: Enclave) -> Entity:
    return Entity("enclave", ("enclaves", name), enclave, f"`{name}`")


def child_entities(analysis: Analysis) -> list[Entity]:
    """Whether or not their parents exist."""
    return [_enclave(*each) for family in families(analysis).values() for each in family.items()]


def all_entities(analysis: Analysis) -> list[Entity]:
    return [*entities(analysis), *child_entities(analysis)]


@derived
def families(analysis: Analysis) -> dict[str, dict[str, Enclave]]:
    """The children by each `parent` as it is written, which may be no enclave's name."""
    children: dict[str, dict[str, Enclave]] = {}
    found = known(lambda: analysis.system.enclaves) or {}
    for name, enclave in found.items():
        if parent := enclave.if_known("parent"):
            children.setdefault(parent, {})[name] = enclave
    return children


def are_all_known(analysis: Analysis) -> bool:
    return known(lambda: list(chain(*_groups(analysis)))) is not None


def demand_of(analysis: Analysis, entity: Entity) -> Demand:
    """Its own, without its children's."""
    total = Demand()
    for each in filter(None, (each.demand(analysis, entity) for each in analysis.extensions)):
        longest = each if each.section > total.section else total
        is_server, polls = total.is_server or each.is_server, total.polls + each.polls
        woken = total.can_be_woken or each.can_be_woken
        total = longest._replace(is_server=is_server, polls=polls, can_be_woken=woken)
    return total


def kernel_costs(overheads: Overheads, policy: str, task_count: int) -> Costs:
    """A level of a tree costs two of `per_task`. No other key covers EDF's second tree."""
    levels = max(task_count - 1, 0).bit_length()
    uncovered = max(levels - LEVELS_CALIBRATED, 0) + (levels if policy == "edf" else 0)
    scan = 2 * overheads.per_task * uncovered
    job_end, preemption = overheads.job_end_ns, overheads.preemption_ns
    return Costs(
        per_job=job_end + overheads.interrupt + 2 * scan,
        per_interrupt=overheads.interrupt + scan,
        # The first job's interrupt is the last part of it. Another decision may come before.
        blocking=preemption - overheads.interrupt + scan,
        leaving_linux=preemption - job_end,
    )


def _thread_costs(overheads: Overheads) -> Costs:
    """Calibration measures the most tasks. What they preempt is another thread, and not Linux."""
    job_end, interrupt = overheads.job_end_ns, overheads.interrupt
    return Costs(job_end + interrupt, interrupt, blocking=job_end)


@derived
def kernel_of(analysis: Analysis) -> Kernel:
    # If the policy is unknown: what misses under EDF misses under any.
    policy, board = known(lambda: analysis.system.scheduler) or "edf", analysis.board
    if not analysis.with_overheads:
        return Kernel(policy)
    return Kernel(
        policy,
        partial(kernel_costs, board.overheads, policy),
        board.timer.frequency,
        board.overheads.minimum_budget,
        board.linux.minimum_share,
        board.linux.longest_gap,
        max(board.overheads.kernel_call, board.overheads.linux_call),
        board.overheads.switch,
        _thread_costs(board.overheads),
    )


def with_budgets(analysis: Analysis, budgets: Mapping[Place, int | None]) -> Analysis:
    """Of the same system, but for these budgets. None makes one unknown."""

    def changed(part: Any, path: Place, budget: int | None) -> Any:
        if not path:
            return part.changed(() if budget else ("budget",), budget=budget)
        key = path[0]
        if isinstance(part, Section):
            return part.changed(**{str(key): changed(getattr(part, str(key)), path[1:], budget)})
        own = changed(part[key], path[1:], budget)
        if isinstance(key, int):
            return (*part[:key], own, *part[key + 1 :])
        return part | {key: own}

    system = analysis.system
    for path, budget in budgets.items():
        system = changed(system, path, budget)
    return replace(analysis, system=system)
