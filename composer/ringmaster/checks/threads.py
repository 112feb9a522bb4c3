"""An enclave's pthreads. They are scheduled inside it, so they need only memory."""

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.programs import main_stack, thread_stacks
from ringmaster.base.limits import MINIMUM_STACK
from ringmaster.base.units import SIZE
from ringmaster.checks.memory import MEMORY_TOO_SMALL
from ringmaster.checks.registry import ALL, RESOURCES, Findings, check
from ringmaster.model.rules import KEYS_CONFLICT
from ringmaster.model.system import THREADS_VARIABLE, Enclave


@check(ALL, each=enclaves)
def threads_have_a_c_library(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    given, at = enclave.settings, enclave.key_label("threads")
    if given.threads and not given.runs_on.has_libc:
        message = f"a `{given.runtime}` program has no pthreads"
        yield KEYS_CONFLICT(message, at, help="add `runtime: posix`, or use `tasks`")
    for key in (key for key in ("env", "secrets") if THREADS_VARIABLE in getattr(given, key)):
        message = f"`{THREADS_VARIABLE}` is Ringmaster's to set"
        yield KEYS_CONFLICT(message, enclave.key_label(key, THREADS_VARIABLE), help="use `threads`")


@check(RESOURCES, each=enclaves)
def memory_holds_the_threads(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    given = enclave.settings
    if not (stacks := thread_stacks(given)):
        return
    stack = main_stack(given) or MINIMUM_STACK
    alone = given.runs_on.least_memory - MINIMUM_STACK + stack
    # Where even one thread doesn't fit, another rule says so.
    is_told = given.memory < (alone if given.stack else given.runs_on.least_memory)
    if not is_told and given.memory < alone + stacks:
        yield MEMORY_TOO_SMALL(
            f"{SIZE.show(given.memory)} can't hold the program and a stack for each thread",
            enclave.label("memory"),
            enclave.key_label("threads" if given.threads else "tasks"),
            help=f"with `stack: {SIZE.show(stack)}`, give it at least {SIZE.show(alone + stacks)}",
        )
