"""Each lock-free handshake: its litmus test, that test's weakened twins, and the C behind it."""

from typing import NamedTuple

from checking import Edit


class Side(NamedTuple):
    file: str
    function: str
    statements: tuple[tuple[str, str | None], ...]
    """In the order that the function must have them, each with its instruction if that matters."""


class Handshake(NamedTuple):
    name: str
    sources: tuple[str, ...]
    """Those to compile."""
    sides: tuple[Side, ...]
    twins: tuple[tuple[str, str], ...]
    bug: Edit

    @property
    def litmus(self) -> str:
        return f"proofs/litmus/{self.name}.litmus"


TRY_LOCK = "secure-os/portable/try_lock.h"
SHARED = "secure-os/portable/shared.c"
SCHED = "secure-os/portable/sched.c"
DELIVERY = "secure-os/kernel/delivery.c"
CHANNELS = "secure-os/features/channels.c"
BUS = "secure-os/features/bus.c"
RING = "sdk/lib/ring.h"
RING_USERS = ("sdk/lib/requests.c", "sdk/lib/dispatch.c")

LOAD, STORE = "atomic_load_explicit", "atomic_store_explicit"
PLAIN_LOADS, PLAIN_STORES = ("LDAR", "LDR"), ("STLR", "STR")


def _side(file: str, function: str, *statements: str | tuple[str, str]) -> Side:
    pairs = ((each, None) if isinstance(each, str) else each for each in statements)
    return Side(file, function, tuple(pairs))


def _relaxed(file: str, order: str) -> Edit:
    return Edit(file, f"memory_order_{order}", "memory_order_relaxed")


_TRY = _side(TRY_LOCK, "try_lock", ("atomic_compare_exchange_weak_explicit", "LDAXR"))
_WRITE_MESSAGE = (
    _side(CHANNELS, "channels_send", "begin_draft(", "copy_chunk(", "end_draft("),
    _side(CHANNELS, "end_draft", "*lane->draft =", "publish("),
)
_READ_MESSAGE = (
    _side(CHANNELS, "channels_receive", "port->held =", "port->held->time", "let_go_after("),
    _side(CHANNELS, "channels_read", "copy_chunk(", "let_go_after("),
)

HANDSHAKES = (
    Handshake(
        "try_lock",
        (SHARED,),
        (_TRY,),
        twins=(("STXR W4,W2,[X1]", "STR W2,[X1]"),),
        bug=_relaxed(TRY_LOCK, "acquire"),
    ),
    Handshake(
        "unlock",
        (SHARED,),
        (_TRY, _side(TRY_LOCK, "unlock", (STORE, "STLR"))),
        twins=(("LDAXR", "LDXR"), PLAIN_STORES),
        bug=_relaxed(TRY_LOCK, "release"),
    ),
    Handshake(
        "commit",
        (SHARED,),
        sides=(
            _side(SHARED, "shared_commit", "shared->regions[count] =", (STORE, "STLR")),
            _side(SHARED, "shared_find", (LOAD, "LDAR"), "shared->regions[i].tag"),
        ),
        twins=(PLAIN_LOADS, PLAIN_STORES),
        bug=_relaxed(SHARED, "acquire"),
    ),
    Handshake(
        "woken",
        (DELIVERY, SCHED),
        sides=(
            _side(DELIVERY, "run_slice", "work_run(", (STORE, "STLR")),
            _side(SCHED, "due_time", (LOAD, "LDAR"), "release_from("),
        ),
        twins=(PLAIN_LOADS, PLAIN_STORES),
        bug=_relaxed(DELIVERY, "release"),
    ),
    Handshake(
        "queue",
        (CHANNELS,),
        sides=(
            *_WRITE_MESSAGE,
            *_READ_MESSAGE,
            _side(CHANNELS, "publish", ("lane->written =", "STLR")),
            _side(CHANNELS, "free_slot", ("lane->taken", "LDAR")),
            _side(CHANNELS, "next_in_queue", ("lane->written", "LDAR")),
            _side(CHANNELS, "let_go_after", "port->held->size", ("lane->taken =", "STLR")),
        ),
        twins=(("STLR W0", "STR W0"), ("LDAR W5", "LDR W5"), ("STLR W7", "STR W7")),
        bug=Edit("secure-os/features/channels.h", "_Atomic uint64_t", "volatile uint64_t"),
    ),
    Handshake(
        "latest",
        (CHANNELS,),
        sides=(
            *_WRITE_MESSAGE,
            _side(CHANNELS, "free_slot", ("pair_being_read", "LDAR"), ("latest_of_pair", "LDAR")),
            _side(CHANNELS, "publish", ("latest_of_pair", "STLR"), ("latest_pair", "STLR")),
            _side(
                CHANNELS,
                "latest_value",
                ("latest_pair", "LDAR"),
                ("pair_being_read", "STLR"),
                ("latest_of_pair", "LDAR"),
                "message->number",
            ),
        ),
        twins=(("LDAR W0", "LDAPR W0"), ("LDAR W11", "LDAPR W11"), ("STLR W8,[X3]", "STR W8,[X3]")),
        bug=Edit(
            CHANNELS,
            "lane->pair_being_read = pair",
            "atomic_store_explicit(&lane->pair_being_read, pair, memory_order_relaxed)",
        ),
    ),
    Handshake(
        "latest_release",
        (CHANNELS,),
        sides=(
            _side(CHANNELS, "free_slot", ("pair_being_read", "LDAR")),
            _side(CHANNELS, "latest_value", ("pair_being_read", "STLR")),
        ),
        twins=(PLAIN_STORES,),
        bug=Edit("secure-os/features/channels.h", "atomic_bool", "volatile bool"),
    ),
    Handshake(
        "bus",
        (BUS,),
        sides=(
            _side(
                BUS,
                "bus_submit",
                ("request->state ==", "LDAR"),
                "request->data =",
                ("request->state = ", "STLR"),
            ),
            _side(
                BUS,
                "bus_serve",
                ("request->state !=", "LDAR"),
                "transfer(",
                "request->finished =",
                ("request->state = ", "STLR"),
            ),
            _side(BUS, "bus_result", ("request->state", "LDAR"), "->finished", "->result"),
        ),
        twins=(
            ("STLR W0", "STR W0"),
            ("LDAR W6", "LDR W6"),
            ("STLR W8", "STR W8"),
            ("LDAR W4", "LDR W4"),
        ),
        bug=Edit("secure-os/features/bus.h", "_Atomic(enum request_state)", "enum request_state"),
    ),
    Handshake(
        "submission",
        RING_USERS,
        sides=(
            _side(RING_USERS[0], "rm_request", "_reserve(", "_append(", "_publish("),
            _side(RING, "rm_ring_reserve", (LOAD, "LDAR")),
            _side(RING, "rm_ring_publish", (STORE, "STLR")),
        ),
        twins=(("STLR W0", "STR W0"),),
        bug=_relaxed(RING, "release"),
    ),
    Handshake(
        "wakeup",
        RING_USERS,
        sides=(_side(RING, "rm_ring_publish", (STORE, "STLR"), ("_fence", "DMB ISH"), LOAD),),
        twins=(("DMB ISH      |", "DMB ISHLD |"),),
        bug=Edit(RING, "memory_order_seq_cst", "memory_order_acquire"),
    ),
    Handshake(
        "completion",
        RING_USERS,
        sides=(
            _side(RING, "rm_ring_ready", (LOAD, "LDAR")),
            _side(RING, "rm_ring_pop", "rm_ring_ready(", "*cqe =", (STORE, "STLR")),
        ),
        twins=(PLAIN_LOADS, ("STLR W7", "STR W7")),
        bug=_relaxed(RING, "acquire"),
    ),
)
