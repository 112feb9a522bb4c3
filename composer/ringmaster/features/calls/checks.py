from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.proxies import proxies, service_users, user_of
from ringmaster.base.addresses import whole_pages
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.limits import PAGE, RING_BYTES, abi_constant
from ringmaster.base.units import SIZE
from ringmaster.checks.references import excess, missing
from ringmaster.checks.registry import ALL, RESOURCES, Findings, check
from ringmaster.model.calls import Calls
from ringmaster.model.linux_side import ROOT_USER
from ringmaster.model.system import Enclave

_MOST_CALLERS = abi_constant("mailbox.h", "RM_MOST_CALLERS")
_OVERHEAD = abi_constant("mailbox.h", "RM_MAILBOX_OVERHEAD")
_UUID = "8aaaf200-2450-11e4-abe2-0002a5d5c51b"
_CALLED = "enclaves:\n  a:\n    shared_memory: 16KiB\n    calls:\n      uuid: " + _UUID

CALLS_UNREACHABLE = Rule(
    "calls-unreachable",
    "No call can reach an enclave that has `calls`.",
    "It needs a caller, a UUID of its own, and room in `shared_memory` for its mailbox.",
    "name services under `callers`, or write `public: true`",
    _CALLED,
)
CALLER_AMBIGUOUS = Rule(
    "caller-ambiguous",
    "A service among an enclave's `callers` has a user that something else has too.",
    "Linux tells a caller by its user, so every process of that user could call.",
    "remove its `user`, and it gets an account of its own",
    "linux:\n  services:\n    ui: {command: [sh], user: root}\n"
    + _CALLED
    + "\n      callers: [ui]",
)


def mailbox_size(calls: Calls) -> int:
    return whole_pages(calls.size + _OVERHEAD)


@check(RESOURCES, each=enclaves)
def mailbox_fits(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    given = enclave.settings
    if not given.calls:
        return
    least = max(RING_BYTES + PAGE, given.runs_on.least_quota)
    if (given.shared_memory or 0) < (needed := least + mailbox_size(given.calls)):
        yield CALLS_UNREACHABLE(
            f"`{enclave.name}` has no room for a mailbox of {SIZE.show(mailbox_size(given.calls))}",
            enclave.key_label("calls"),
            help=f"give it `shared_memory: {SIZE.show(needed)}`, or more",
        )


@check(ALL)
def uuids_differ(analysis: Analysis) -> Findings:
    taken: dict[str, Label] = {}
    for each in enclaves(analysis):
        if calls := each.settings.calls:
            at = each.label("calls", "uuid")
            if calls.uuid in taken:
                remedy = "make another with `uuidgen`"
                message = "two enclaves have this UUID"
                yield CALLS_UNREACHABLE(message, at, taken[calls.uuid], help=remedy)
            taken.setdefault(calls.uuid, at)


@check(ALL, each=enclaves)
def callers_can_be_told_apart(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    if not (calls := enclave.settings.calls):
        return
    at, users = enclave.key_label("calls"), service_users(analysis)
    yield from excess(f"`{enclave.name}`", "callers", calls.callers, _MOST_CALLERS, at)
    if not calls.callers and not calls.public:
        yield CALLS_UNREACHABLE(f"nothing may call `{enclave.name}`", at)
    others = [ROOT_USER, *users.values(), *(user_of(*each[:2]) for each in proxies(analysis))]
    for index, name in enumerate(calls.callers):
        named = enclave.label("calls", "callers", index)
        yield from missing("service", name, users, named)
        if name in users and others.count(users[name]) > 1:
            given = analysis.system_tree.label("linux", "services", name, "user")
            yield CALLER_AMBIGUOUS(f"`{name}` is not alone as `{users[name]}`", given, named)
