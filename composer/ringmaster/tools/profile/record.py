"""A profile, as `profile --format json` prints it and `report --profile` reads it."""

from pathlib import Path

from pydantic import NonNegativeInt, ValidationError

from ringmaster.base.errors import UsageError
from ringmaster.base.text import shortened, visible
from ringmaster.tools.records import Record, Stamp

CAVEAT = (
    "a measured time is not a WCET: it is the longest that this run happened to see, and other "
    "input, caches and contention can make a job longer"
)


class Grant(Record):
    """Values of the description's keys. None stands for no key, or no proposal."""

    budget_ns: NonNegativeInt | None = None
    stack_bytes: NonNegativeInt | None = None
    memory_bytes: NonNegativeInt | None = None
    shared_memory_bytes: NonNegativeInt | None = None


class Use(Record):
    jobs: NonNegativeInt
    longest_run_ns: NonNegativeInt
    start_up_ns: NonNegativeInt = 0
    stack_bytes: NonNegativeInt
    heap_bytes: NonNegativeInt = 0
    memory_bytes: NonNegativeInt = 0
    """The program, the heap and the stack."""
    shared_bytes: NonNegativeInt = 0
    granted: Grant
    proposed: Grant


class Profile(Record):
    system: Stamp
    emulated: bool
    margin_percent: NonNegativeInt
    enclaves: dict[str, Use]
    tasks: dict[str, Use]
    notes: list[str]


def read_profile(path: Path) -> Profile:
    try:
        return Profile.model_validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        message = f"{path} is not a profile's JSON: {place}: {fault['msg']}"
        hint = "write it with `ringmaster profile --format json > FILE`"
        raise UsageError(visible(shortened(message)), hint) from None
