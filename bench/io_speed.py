"""Enclaves' I/O against Linux's, beside the paper's ratios. docs/speed.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

import io_programs as programs
import lockstep
from guest import Run, Sample, sample_each
from io_rows import APART, GROUPS, OURS, Figure, Group
from pairs import paired_ratio

# Nothing holds a host process to its budget, but the library takes its quota from here.
_HOST_ENVIRONMENT = {"RINGMASTER_SHARED_MEMORY": str(8 << 20)}
_RING_EXISTS_AFTER = 0.005  # seconds, which is within the warm-up
_COLUMNS = "  {:<16}{:>10}{:>10}  {:<26}{:>5}{:>8}  {}"
_METHODS = {"host": "", "timed": " (emulated)", "counted": " (emulated, in instructions)"}

Samples = dict[str, list[Sample]]
"""By side."""


def give_a_core(process: int) -> None:
    """Left alone, Linux often keeps a spinner and its poller on one core, for a time slice each."""
    *others, own = sorted(os.sched_getaffinity(0))
    time.sleep(_RING_EXISTS_AFTER)
    for thread in (int(path.name) for path in Path(f"/proc/{process}/task").iterdir()):
        # Linux refuses to move its workers, and a thread may have ended.
        with suppress(OSError):
            os.sched_setaffinity(thread, [own] if thread == process else others)


def sample_on_the_host(each: Run) -> Sample:
    with (
        tempfile.TemporaryDirectory(dir=programs.FOLDER) as folder,
        subprocess.Popen(
            each.command, cwd=folder, env=_HOST_ENVIRONMENT, stdout=subprocess.PIPE, text=True
        ) as child,
    ):
        if APART in each.options:
            give_a_core(child.pid)
        said = child.communicate()[0]
    if child.returncode:
        raise RuntimeError(f"{each.command[0]} has failed: {said}")
    return {"mebibyte": float(said.removeprefix("mebibyte="))}


def counted_samples(runs: Sequence[Run], round_us: int) -> list[Sample]:
    work = programs.for_linux("unixbench", "unixbench.c"), "hanoi"
    checks = [Run(["/bin/taskset", "-c", str(core), *work]) for core in range(lockstep.CORES)]
    samples = sample_each([*checks, *runs], programs.FOLDER, programs.GUEST, round_us)
    lockstep.require_even([each["round"] for each in samples[: len(checks)]])
    return samples[len(checks) :]


def measure(group: Group, rows: Sequence[str], turns: int, boots: int) -> dict[str, Samples]:
    programs.empty_guest()
    batches = [[row] for row in rows] if group.figure else [list(rows)]
    # Each side comes first in every other turn.
    order = [
        (batch, *side)
        for turn in range(turns)
        for batch in batches
        for side in list(group.sides(batch, turn).items())[:: -1 if turn % 2 else 1]
    ]
    runs = [each for _, _, each in order]
    if group.machine == "host":
        samples = [sample_on_the_host(each) for each in runs * boots]
    elif group.machine == "timed":
        samples = sample_each(runs, programs.FOLDER, programs.GUEST, boots=boots)
    else:
        samples = [each for _ in range(boots) for each in counted_samples(runs, group.round_us)]
    result: dict[str, Samples] = {row: defaultdict(list) for row in rows}
    for (batch, side, _), sample in zip(order * boots, samples, strict=True):
        for row in batch:
            result[row][side].append(sample)
    return result


def shown(group: Group, figures: Iterable[float]) -> str:
    """Their median."""
    figure, units = statistics.median(figures), ("ns", "us", "ms", "s")
    if group.machine == "counted":
        figure, units = figure / lockstep.CORES, ("", "k", "M", "G")
    power = sum(abs(figure) >= 1000**each for each in (1, 2, 3))
    return f"{figure / 1000**power:.4g} {units[power]}"


def profile(group: Group, figures: Mapping[str, list[float]], ours: list[Sample]) -> Iterator[str]:
    for side, theirs in figures.items():
        if side != OURS:
            ratio = paired_ratio(figures[OURS], theirs)
            yield f"{side}: {shown(group, theirs)}; ours takes {ratio} times that"
    for phase, figure in group.phases.items():
        yield f"ours, {phase}: {shown(group, map(figure, ours))}"


def report(group: Group, row: str, samples: Samples, always_profile: bool) -> bool:
    """Returns whether the target is met, against the fastest baseline."""
    figure: Figure = group.figure or itemgetter(row)
    figures = {side: list(map(figure, taken)) for side, taken in samples.items()}
    baselines = figures.keys() - {OURS, *group.floors}
    baseline = min(baselines, key=lambda side: statistics.median(figures[side]))
    ratio, (paper, target) = paired_ratio(figures[OURS], figures[baseline]), group.rows[row]
    times = shown(group, figures[OURS]), shown(group, figures[baseline])
    if not group.decides:
        print(_COLUMNS.format(row, *times, str(ratio), paper or "", "", f"against {baseline}"))
        return True
    is_met = ratio.median <= target
    verdict = "met" if is_met else "MISSED"
    verdict += " within the interval" * (ratio.low <= target < ratio.high)
    print(
        _COLUMNS.format(
            row, *times, str(ratio), paper or "", target, f"{verdict}, against {baseline}"
        )
    )
    if always_profile or not is_met:
        print(
            *(f"      {line}" for line in profile(group, figures, samples[group.phased])), sep="\n"
        )
    return is_met


def main() -> int:
    known = dict.fromkeys(row for group in GROUPS for row in group.rows)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(known)}")
    parser.add_argument("--profile", action="store_true", help="explain met targets too")
    parser.add_argument("--turns", type=int, choices=range(1, 100), metavar="N")
    parser.add_argument("--boots", type=int, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(known):
        parser.error(f"there is no row {min(unknown)}; try --help")
    met = []
    for group in GROUPS:
        if rows := [row for row in group.rows if row in (options.rows or known)]:
            measured = measure(
                group, rows, options.turns or group.turns, options.boots or group.boots
            )
            print(group.title + _METHODS[group.machine])
            print(
                _COLUMNS.format("row", "ours", "baseline", "ratio", "paper", "target", "").rstrip()
            )
            met += [report(group, row, measured[row], options.profile) for row in rows]
            sys.stdout.flush()
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
