"""The bounds of tasks, queues, chains and transfers: as `check` prints them, and for programs."""

from collections.abc import Iterator
from functools import partial

from ringmaster.model.units import DURATION
from ringmaster.rules import Verdict

Figures = dict[str, dict[str, object]]
Table = list[list[str]]

_up = partial(DURATION.show_rounded, up=True)
_down = partial(DURATION.show_rounded, up=False)


def cooperation_figures(verdict: Verdict) -> dict[str, Figures]:
    """Linux's tasks go by `(Linux)/CORE/TASK`, which no enclave's can."""
    if not (bounds := verdict.bounds):
        return {"tasks": {}, "channels": {}, "chains": {}, "transfers": {}}
    tasks: Figures = {}
    for each in bounds.inner:
        member, given = each.entry.member, each.settings
        tasks[f"{member.enclave or f'(Linux)/{member.settings.core}'}/{each.name}"] = {
            "priority": each.task.priority,
            "period_ns": given.period_ns,
            "budget_ns": given.budget,
            "deadline_ns": given.deadline_ns,
            "blocking_ns": each.blocking,
            "response_ns": each.response,
        }
    chains: Figures = {
        each.name: {
            "deadline_ns": each.deadline,
            "latency_ns": each.latency,
            "stages": [
                {"stage": stage, "period_ns": pace.period, "response_ns": pace.response}
                for stage, pace in each.stages
            ],
        }
        for each in bounds.latencies
    }
    return {
        "tasks": tasks,
        "channels": {q.name: {"depth": q.depth, "most_waiting": q.needed} for q in bounds.queues},
        "chains": chains,
        "transfers": {
            f"{each.bus}/{each.client}": {"deadline_ns": each.deadline, "latency_ns": each.latency}
            for each in bounds.transfers
        },
    }


def cooperation_tables(verdict: Verdict) -> Iterator[Table]:
    """Each starts with its headings."""
    subjects = {"tasks": "task", "channels": "queue", "chains": "chain", "transfers": "bus/client"}
    for section, figures in cooperation_figures(verdict).items():
        if keys := [key for key in next(iter(figures.values()), ()) if key != "stages"]:
            headings = (key.removesuffix("_ns").replace("_", " ") for key in keys)
            rows = ([name, *(_cell(k, own[k]) for k in keys)] for name, own in figures.items())
            yield [[subjects[section], *headings], *rows]


def _cell(key: str, value: object) -> str:
    if not isinstance(value, int):
        return "no bound"
    if not key.endswith("_ns"):
        return str(value)
    return _down(value) if key in ("period_ns", "deadline_ns") else _up(value)
