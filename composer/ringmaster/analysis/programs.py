"""What a program is started with, and the room that it has."""

from dataclasses import dataclass

from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.entities import families
from ringmaster.base.diagnostics import Label
from ringmaster.base.limits import MAX_ARGUMENT_BYTES, MINIMUM_STACK, PAGE
from ringmaster.model.system import Enclave

_SMALLEST_THREAD_STACK, _LARGEST_THREAD_STACK = 16 << 10, 128 << 10
_GUARD_AND_THREAD_LOCALS = 2 * PAGE
_IDLE_THREAD = 3 * PAGE
_SMALLEST_POSIX_TASK = 4 * PAGE + _GUARD_AND_THREAD_LOCALS


def start_strings(name: str, enclave: Enclave) -> list[bytes]:
    """argv, then envp."""
    variables = (f"{variable}={value}" for variable, value in enclave.environment.items())
    return [text.encode() for text in (name, *enclave.args, *variables)]


def _vector_bytes(enclave: Enclave) -> int:
    """A pointer for each string, and the two NULLs that end the vectors."""
    return 8 * (1 + len(enclave.args) + len(enclave.environment) + len(enclave.secrets) + 2)


def argument_bytes(name: str, enclave: Enclave) -> int:
    """The strings with their NULs, and the vectors. The values of secrets come on top."""
    texts = (*start_strings(name, enclave), *(f"{each}=".encode() for each in enclave.secrets))
    return sum(len(text) + 1 for text in texts) + _vector_bytes(enclave)


def room_for_strings(enclave: Enclave) -> int:
    return MAX_ARGUMENT_BYTES - _vector_bytes(enclave)


def _has_pthreads(enclave: Enclave) -> bool:
    """To the C library, a task is one."""
    return bool(enclave.threads or enclave.tasks) and enclave.runs_on.has_libc


def main_stack(enclave: Enclave) -> int | None:
    """The kernel lends the heap's pages to the stack only while one thread has both."""
    if enclave.stack or not _has_pthreads(enclave):
        return enclave.stack
    share = enclave.memory // (4 * (enclave.threads + 1)) // PAGE * PAGE
    return min(max(share, _SMALLEST_THREAD_STACK), _LARGEST_THREAD_STACK)


def thread_stacks(enclave: Enclave) -> int:
    """What the C library takes from the heap for all the threads that the program may have."""
    if not _has_pthreads(enclave):
        return 0
    each = (main_stack(enclave) or 0) + _GUARD_AND_THREAD_LOCALS
    return _IDLE_THREAD + enclave.threads * each + len(enclave.tasks) * _SMALLEST_POSIX_TASK


def accepted_calls(enclave: Enclave) -> tuple[str, ...]:
    return (*enclave.accept_unsupported, *(("pthread_create",) if _has_pthreads(enclave) else ()))


@dataclass(frozen=True)
class ProgramRoom:
    """All that is needed to judge a program once it is linked."""

    enclave: str
    memory: int
    own_memory: int
    """What is left while all its children run."""
    stack: int | None
    least_heap: int
    program_at: Label
    memory_at: Label
    stack_at: Label
    is_sealing: bool
    has_own_sockets: bool

    @property
    def usable(self) -> int:
        """For the program and the loader's least stack."""
        return self.own_memory - self.least_stack + MINIMUM_STACK

    @property
    def least_stack(self) -> int:
        """With the least heap of its runtime."""
        return (self.stack or MINIMUM_STACK) + self.least_heap


def program_room(analysis: Analysis, enclave: Entry[Enclave]) -> ProgramRoom:
    name, given = enclave.name, enclave.settings
    children = families(analysis).get(name, {})
    # Each child's comes with a page to spare, since the heap takes none near the stack pointer.
    own = given.memory - sum(child.memory + PAGE for child in children.values())
    program = "binary" if given.binary else "source" if given.source else "recipe"
    program_at, memory_at, stack_at = map(enclave.label, (program, "memory", "stack"))
    heap = given.runs_on.least_heap + thread_stacks(given)
    return ProgramRoom(
        name,
        given.memory,
        own,
        main_stack(given),
        heap,
        program_at,
        memory_at,
        stack_at,
        bool(given.proxy.sealed),
        given.has_own_sockets,
    )
