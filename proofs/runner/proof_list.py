"""Each proof, its limits, and the bugs that it must catch. docs/proofs.md gives the same limits."""

from checking import Edit
from model_checker import Bug, Proof

SCHED = "secure-os/portable/sched.c"
SHARED = "secure-os/portable/shared.c"
ELF = "secure-os/portable/elf.c"
CHANNELS = "secure-os/features/channels.c"
BUS = "secure-os/features/bus.c"
REQUESTS = "sdk/lib/requests.c"

INVARIANT = "the invariant holds"
OUT_OF_BOUNDS = "pointer outside object bounds"


def _bug(file: str, old: str, new: str, breaks: str) -> Bug:
    return Bug(Edit(file, old, new), breaks)


def _scheduler(entry: str, limits: dict[str, int], *bugs: Bug) -> Proof:
    return Proof("sched", entry, limits, 9 if entry == "boot" else limits["TASKS"] + 1, bugs)


_LONG_TIMES = {"TIME_BITS": 62, "SPAN_BITS": 32, "PERIOD": 1024}
_SHORT_TIMES = {"TIME_BITS": 8, "SPAN_BITS": 6, "PERIOD": 16}
_ODD_PERIOD = {"TIME_BITS": 14, "SPAN_BITS": 10, "PERIOD": 1000}
_ANY_PERIOD = {"TIME_BITS": 6, "SPAN_BITS": 5}

_SCHEDULER = (
    _scheduler(
        "choice",
        {"TASKS": 4, "CHILDREN": 1, **_LONG_TIMES},
        _bug(SCHED, "queue->due[node] > now", "queue->due[node] >= now", "the most urgent"),
        _bug(SCHED, "earlier(until, queue->due[node++])", "queue->due[node++]", "the timer is set"),
        _bug(SCHED, "best = node + 1;", ";", "the most urgent"),
        _bug(SCHED, "node + 1] < deadline)", "node + 1] <= deadline)", "no other release"),
        _bug(SCHED, " - decision.task->used", "", "ends with the budget"),
    ),
    _scheduler(
        "releases",
        {"TASKS": 2, "CHILDREN": 1, **_LONG_TIMES},
        _bug(SCHED, "larger(time, task->next_release)", "time", "a period apart"),
    ),
    _scheduler(
        "releases",
        {"TASKS": 3, "CHILDREN": 2, **_SHORT_TIMES},
        _bug(SCHED, "task->budget - task->donated", "task->budget", "a family shares"),
    ),
    _scheduler(
        "releases",
        {"TASKS": 1, "CHILDREN": 0, **_ODD_PERIOD},
        _bug(SCHED, "due + lost * task->period", "now", "do not drift"),
    ),
    _scheduler(
        "releases",
        {"TASKS": 2, "CHILDREN": 0, **_SHORT_TIMES},
        _bug(SCHED, "earlier(time, tree[node ^ 1])", "time", "each node"),
    ),
    _scheduler(
        "releases",
        {"TASKS": 1, "CHILDREN": 0, **_ANY_PERIOD},
        _bug(SCHED, "due + lost * task->period", "due", "lost periods are not made up"),
    ),
    _scheduler(
        "boot",
        {"TASKS": 3, "CHILDREN": 1, **_SHORT_TIMES},
        _bug(SCHED, "node < 2 * queue->ranks", "node < queue->ranks", "each node"),
    ),
    _scheduler(
        "other_calls",
        {"TASKS": 2, "CHILDREN": 1, **_LONG_TIMES},
        _bug(SCHED, "task->used >= task->allowed", "task->used > task->allowed", INVARIANT),
    ),
    _scheduler(
        "other_calls",
        {"TASKS": 3, "CHILDREN": 2, **_SHORT_TIMES},
        _bug(SCHED, "task->parent || task->donated", "task->parent", INVARIANT),
    ),
)

_PAGES = {"MOST_QUOTA": 4, "MOST_REGIONS": 3, "MOST_RANGES": 3}
_OWNERSHIP = (
    Proof(
        "shared",
        "linux_calls",
        _PAGES,
        unwind=6,
        bugs=(
            _bug(SHARED, "ram->taken[page / 8] |= bit_of(page);", "", "one owner"),
            _bug(SHARED, "*count >= limit", "*count > limit", "the quota holds"),
        ),
    ),
    Proof(
        "shared",
        "take_spare",
        _PAGES,
        unwind=6,
        bugs=(_bug(SHARED, "spare->pages[i] = old;", "", "one owner"),),
        uses_cadical=True,
    ),
    Proof(
        "shared",
        "ranges",
        _PAGES,
        unwind=6,
        bugs=(_bug(SHARED, "before += range->pages;", "", "its own page"),),
        uses_cadical=True,
    ),
)

_LOADER = (
    Proof(
        "elf",
        "add_segment",
        {"SIZE_BITS": 32, "HEADERS": 0},
        unwind=5,
        bugs=(_bug(ELF, "size <= limit - start", "start + size <= limit", INVARIANT),),
    ),
    Proof(
        "elf",
        "entry_and_stack",
        {"SIZE_BITS": 32, "HEADERS": 0},
        unwind=5,
        bugs=(_bug(ELF, "segment->executable && ", "", "the entry point is in code"),),
    ),
    Proof(
        "elf",
        "elf_read",
        {"SIZE_BITS": 16, "HEADERS": 1},
        unwind=17,
        bugs=(_bug(ELF, "header.phnum * sizeof", "sizeof", "within the file"),),
    ),
)

_CONTENTS = {"WITH_CONTENTS": 1, "SIZE": 16}
_REAL_SIZES = {"WITH_CONTENTS": 0, "SIZE": 100}
_CHANNELS = (
    Proof(
        "queue",
        "send",
        {**_CONTENTS, "LANES": 1, "DEPTH": 2, "COUNT_BITS": 64},
        unwind=6,
        bugs=(_bug(CHANNELS, "taken < channel->depth", "taken <= channel->depth", "a full queue"),),
    ),
    Proof(
        "queue",
        "send",
        {**_REAL_SIZES, "LANES": 1, "DEPTH": 3, "COUNT_BITS": 8},
        unwind=6,
        bugs=(_bug(CHANNELS, ">= channel->per_job", "> channel->per_job", INVARIANT),),
    ),
    Proof(
        "queue",
        "receive",
        {**_CONTENTS, "LANES": 2, "DEPTH": 2, "COUNT_BITS": 64},
        unwind=6,
        bugs=(_bug(CHANNELS, "(port->lane + 1) %", "i %", "take turns"),),
    ),
    Proof(
        "latest",
        "send",
        {**_CONTENTS, "LANES": 1},
        unwind=6,
        bugs=(_bug(CHANNELS, "!lane->pair_being_read", "lane->pair_being_read", "the held one"),),
    ),
    Proof(
        "latest",
        "send",
        {**_REAL_SIZES, "LANES": 1},
        unwind=6,
        bugs=(_bug(CHANNELS, "offset != lane->drafted || ", "", OUT_OF_BOUNDS),),
    ),
    Proof(
        "latest",
        "receive",
        {**_REAL_SIZES, "LANES": 1},
        unwind=6,
        bugs=(_bug(CHANNELS, "lane->pair_being_read = pair;", "", INVARIANT),),
    ),
)

_BUS_LIMITS = {"STEPS": 2, "MOST_POLLS": 4, "TIME_BITS": 12}
_BUS = (
    Proof(
        "bus",
        "submit",
        {"REQUESTS": 4, **_BUS_LIMITS},
        unwind=5,
        bugs=(_bug(BUS, "data > grant->most", "(uint32_t)data > grant->most", "grant's range"),),
    ),
    Proof(
        "bus",
        "result",
        {"REQUESTS": 4, **_BUS_LIMITS},
        unwind=5,
        bugs=(_bug(BUS, "i < grant->count", "i <= grant->count", "only its own"),),
    ),
    Proof(
        "bus",
        "choice",
        {"REQUESTS": 4, **_BUS_LIMITS},
        unwind=5,
        bugs=(_bug(BUS, "arrival + request->template->cost", "arrival", "fits the budget"),),
        unwind_loops={"transfer.0": 1, "transfer.1": 1, "write_constants.0": 1},
    ),
    Proof(
        "bus",
        "transfer",
        {"REQUESTS": 1, **_BUS_LIMITS},
        unwind=4,
        bugs=(_bug(BUS, "mask) & step->mask);", "mask));", "only in its field"),),
        uses_cadical=True,
    ),
)

_RING = (
    Proof(
        "ring",
        "mapping",
        {},
        unwind=2,
        bugs=(_bug("sdk/lib/ring.c", " | layout->cq_tail", "", "the layout"),),
        has_hostile_memory=True,
    ),
    Proof(
        "ring",
        "traffic",
        {},
        unwind=2,
        bugs=(_bug("sdk/lib/ring.h", "cq_head % RM_CQ_ENTRIES", "cq_head", OUT_OF_BOUNDS),),
        has_hostile_memory=True,
    ),
    Proof(
        "requests",
        "completion",
        {"TABLE_SLOTS": 8},
        unwind=9,
        bugs=(_bug(REQUESTS, " || request->completed)", ")", "only once"),),
        has_hostile_memory=True,
    ),
    Proof(
        "requests",
        "ticket",
        {"TABLE_SLOTS": 8},
        unwind=9,
        bugs=(_bug(REQUESTS, "request->ticket != cqe->user_data || ", "", "its own ticket"),),
    ),
)

PROOFS = (*_SCHEDULER, *_OWNERSHIP, *_LOADER, *_CHANNELS, *_BUS, *_RING)
