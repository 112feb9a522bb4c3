"""Watchdogs, restart policies and peers."""

from dataclasses import replace
from itertools import product

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import c_constant
from ringmaster.base.units import at_most
from ringmaster.checks.references import excess, missing
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.features.supervision.analysis import Watched, all_watched, watched_in
from ringmaster.features.tasks.analysis import stage_timings
from ringmaster.model.rules import KEYS_CONFLICT, MISSING_KEY
from ringmaster.model.system import Enclave

_MOST_WATCHED = c_constant("secure-os/features/supervision.h", "SUPERVISION_MOST_WATCHED")

WATCHDOG_TOO_SHORT = Rule(
    "watchdog-too-short",
    "A watchdog could expire although nothing has hung.",
    "One job can finish at once, and the next at the end of its response time. So a watchdog must "
    "be longer than a period and a response. Linux's must be twice the longest that enclaves can "
    "keep it off a core, and at least 200ms.",
    "give it the time that the message asks for",
    "enclaves:\n  a: {period: 10ms, watchdog: 10ms}",
)
POLICY_UNUSED = Rule(
    "policy-unused",
    "A key about restarts or watchdogs can have no effect.",
    "It would look like a protection, and be none.",
    "add the key that it depends on, or remove it",
    "enclaves:\n  a:\n    restart: {limit: 3}",
)


@check(TIMING, each=all_watched)
def watchdog_outlasts_a_job(analysis: Analysis, watched: Watched) -> Findings:
    if not (timing := stage_timings(analysis).get(watched.name)):
        return
    start = ("enclaves", watched.enclave, "start_timeout")
    given = {
        watched.place: watched.timeout,
        start: analysis.system.enclaves[watched.enclave].start_timeout,
    }
    for place, timeout in given.items():
        if timeout and timeout <= timing.window:
            yield WATCHDOG_TOO_SHORT(
                f"two jobs of `{watched.name}` can finish {at_most(timing.window)} apart",
                analysis.system_tree.label(*place),
                help=f"make it longer than that, such as `{at_most(3 * timing.period)}`",
            )


@check(TIMING, each=enclaves)
def watched_tasks_are_few_enough(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    watched = list(watched_in(enclave.name, enclave.settings))
    at = enclave.key_label("watchdog" if enclave.settings.watchdog else "tasks")
    remedy = f"give a `watchdog` to at most {_MOST_WATCHED} of its tasks, and none to the enclave"
    for problem in excess(f"`{enclave.name}`", "watched tasks", watched, _MOST_WATCHED, at):
        yield replace(problem, help=remedy)


@check(TIMING)
def linuxs_tasks_are_unwatched(analysis: Analysis) -> Findings:
    for position, reserve in enumerate(analysis.system.linux.reserve):
        for name in (name for name, task in reserve.tasks.items() if task.watchdog):
            at = analysis.system_tree.key_label(
                "linux", "reserve", position, "tasks", name, "watchdog"
            )
            remedy = "remove it; `linux.watchdog` watches Linux's kernel"
            yield POLICY_UNUSED("the secure OS can't see Linux's tasks", at, help=remedy)


@check(RESOURCES, each=enclaves)
def policy_has_an_effect(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    name, given, policy = enclave.name, enclave.settings, enclave.settings.restart
    if given.start_timeout and not any(watched_in(name, given)):
        at = enclave.key_label("start_timeout")
        yield POLICY_UNUSED(f"`{name}` has no watchdog", at, help="add `watchdog`, or remove this")
    if policy.model_fields_set and given.on_fault == given.on_exit == "stop":
        remedy = "add `on_fault: restart`; with `limit: 0`, `then` follows the first fault"
        yield POLICY_UNUSED(
            f"`{name}` is never restarted", enclave.key_label("restart"), help=remedy
        )
    if policy.then != "stop" and policy.limit is None:
        at, remedy = enclave.key_label("restart", "then"), "add `limit: 3`"
        yield MISSING_KEY("without `limit`, the restarts never run out", at, help=remedy)
    if policy.longest_delay and not policy.delay:
        at, remedy = enclave.key_label("restart", "longest_delay"), "add `delay: 10ms`"
        yield POLICY_UNUSED("without `delay`, there is no wait to grow", at, help=remedy)
    elif policy.longest_delay and policy.longest_delay < policy.delay:
        places = enclave.label("restart", "longest_delay"), enclave.label("restart", "delay")
        yield KEYS_CONFLICT("`longest_delay` is shorter than `delay`", *places, help="lengthen it")


@check(RESOURCES, each=lambda analysis: product(enclaves(analysis), ("observes", "supervises")))
def peers_exist(analysis: Analysis, listing: tuple[Entry[Enclave], str]) -> Findings:
    (enclave, key), found = listing, analysis.system.enclaves
    for position, peer in enumerate(getattr(enclave.settings, key)):
        at = enclave.label(key, position)
        yield from missing("enclave", peer, found, at)
        if key == "supervises" and peer in found and found[peer].parent:
            remedy = "list it under `observes`, or supervise its parent"
            yield KEYS_CONFLICT(f"only its parent can start `{peer}` again", at, help=remedy)
