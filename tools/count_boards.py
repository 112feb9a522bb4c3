"""Drafts a board file from each device tree of Debian's arm64 kernel, and counts the outcomes.

A draft is whole if it names no unsupported hardware, and `check` asks only for its TODOs.
"""

import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ringmaster import compiler
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder
from ringmaster.tools.dt_import.draft import draft_board

LEAST_SHARE = 0.8
_SYSTEM = "{format: 1, name: count, board: board.yaml, enclaves: {}}\n"


class Outcome(NamedTuple):
    missing: str
    """The first thing that it lacks."""
    has_spare_uart: bool = False


def _judged(tree: Path) -> Outcome:
    try:
        draft = draft_board(tree)
    except RingmasterError as error:
        return Outcome(f"it can't be drafted: {error}")
    if draft.unsupported:
        return Outcome(draft.unsupported[0])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "board.yaml").write_text(draft.text)
        (system := Path(folder, "system.yaml")).write_text(_SYSTEM)
        found = compiler.check(system).diagnostics
    errors = {each.rule for each in found if each.severity == "error"} - {"undecided"}
    return Outcome(f"`check` finds {min(errors)}" if errors else "", not draft.limits)


def _kind(missing: str) -> str:
    return re.sub(r": .*|(?<=its )\S+(, \S+)* (?=have)|(?<=has )\d+(?= cores)", "... ", missing)


def main() -> int:
    inputs = obtain_inputs(cache_folder(), None, ["linux"])
    trees = sorted(inputs.folders["linux"].rglob("*.dtb"))
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(_judged, trees, chunksize=8))
    whole = [each for each in outcomes if not each.missing]
    share = len(whole) / len(trees)
    print(f"{inputs.pins['linux'][0]}: {len(trees)} device trees")
    print(f"{len(whole):5} ({share:.1%}) draft with no missing part")
    print(f"{sum(each.has_spare_uart for each in whole):5} of those have a UART for the secure OS")
    for kind, count in Counter(_kind(e.missing) for e in outcomes if e.missing).most_common():
        print(f"{count:5} {' '.join(kind.split())}")
    if "--list" in sys.argv:
        for tree, each in zip(trees, outcomes, strict=True):
            print(f"{tree.parent.name}/{tree.stem}: {each.missing or 'whole'}")
    return share < LEAST_SHARE


if __name__ == "__main__":
    sys.exit(main())
