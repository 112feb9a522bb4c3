"""Enclaves' I/O against Linux's, beside the paper's ratios. docs/speed.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import io_programs as programs
from guest import Run, Sample, sample_each
from io_rows import APART, GROUPS, OURS, Figure, Group

# Nothing holds a host process to its budget, but the library takes its quota from here.
_HOST_ENVIRONMENT = {"RINGMASTER_SHARED_MEMORY": str(8 << 20)}
_RING_EXISTS_AFTER = 0.02  # seconds, which is within the warm-up
_COLUMNS = "  {:<16}{:>10}{:>10}{:>8}{:>7}{:>8}  {}"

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
    return {"said": float(said)}


def measure(group: Group, rows: Sequence[str], turns: int) -> dict[str, Samples]:
    programs.empty_guest()
    order = [
        (row, *side)
        for turn in range(turns)
        for row in rows
        for side in group.sides(row, turn).items()
    ]
    runs = [each for _, _, each in order]
    if group.is_emulated:
        samples = sample_each(runs, programs.FOLDER, programs.GUEST)
    else:
        samples = [sample_on_the_host(each) for each in runs]
    result: dict[str, Samples] = {row: defaultdict(list) for row in rows}
    for (row, side, _), sample in zip(order, samples, strict=True):
        result[row][side].append(sample)
    return result


def median(figure: Figure, samples: Sequence[Sample]) -> float:
    return statistics.median(map(figure, samples))


def shown(nanoseconds: float) -> str:
    units = (("s", 1e9), ("ms", 1e6), ("us", 1e3))
    unit, size = next(((u, size) for u, size in units if abs(nanoseconds) >= size), ("ns", 1))
    return f"{nanoseconds / size:.4g} {unit}"


def profile(group: Group, samples: Samples) -> Iterator[str]:
    ours = median(group.figure, samples[OURS])
    for side, taken in samples.items():
        figures = sorted(map(group.figure, taken))
        middle = statistics.median(figures)
        spread = f"{side}: {shown(middle)} ({shown(figures[0])} to {shown(figures[-1])})"
        yield spread + f"; ours takes {ours / middle:.3g} times that" * (side != OURS)
    for phase, figure in group.phases.items():
        yield f"ours, {phase}: {shown(median(figure, samples[OURS]))}"


def report(group: Group, row: str, samples: Samples, always_profile: bool) -> bool:
    """Returns whether the target is met, against the fastest baseline."""
    medians = {side: median(group.figure, taken) for side, taken in samples.items()}
    baseline = min(medians.keys() - {OURS, *group.floors}, key=medians.__getitem__)
    ratio, (paper, target) = medians[OURS] / medians[baseline], group.rows[row]
    times = shown(medians[OURS]), shown(medians[baseline])
    verdict = f"{'met' if ratio <= target else 'MISSED'}, against {baseline}"
    print(_COLUMNS.format(row, *times, f"{ratio:.3f}", f"{paper:g}", f"{target:g}", verdict))
    if always_profile or ratio > target:
        print(*(f"      {line}" for line in profile(group, samples)), sep="\n")
    return ratio <= target


def main() -> int:
    known = [row for group in GROUPS for row in group.rows]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(known)}")
    parser.add_argument("--profile", action="store_true", help="explain met targets too")
    parser.add_argument("--turns", type=int, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(known):
        parser.error(f"there is no row {min(unknown)}; try --help")
    met = []
    for group in GROUPS:
        if rows := [row for row in group.rows if row in (options.rows or known)]:
            measured = measure(group, rows, options.turns or group.turns)
            print(group.title + " (emulated)" * group.is_emulated)
            print(
                _COLUMNS.format("row", "ours", "baseline", "ratio", "paper", "target", "").rstrip()
            )
            met += [report(group, row, measured[row], options.profile) for row in rows]
            sys.stdout.flush()
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
