"""Times an edit of one line until its output comes through Linux, here and in release 0.1.0."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "d749af9"
TURNS = 5
TARGET = 0.5
LINE = "    size_t length = 0;\n"


def seconds_to_output(checkout: Path, project: Path, turn: int) -> float:
    """Turn 0 builds everything."""
    original = (ROOT / "examples/enclaves/hello/main.c").read_text()
    edit = f'    size_t length = strlen(memcpy(line, "edit {turn} ", 7));\n'
    (project / "enclaves/hello/main.c").write_text(original.replace(LINE, edit))
    command = [sys.executable, "-m", "ringmaster", "run", "systems/hello.yaml", "-o", "out"]
    started = time.perf_counter()
    subprocess.run(
        [*command, "--until", f"edit {turn} Hello", "--timeout", "300s"],
        cwd=project,
        env=os.environ | {"PYTHONPATH": str(checkout / "composer")},
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return time.perf_counter() - started


def measure(folder: Path) -> list[tuple[float, float]]:
    """Pairs of ours and the release's."""
    release = folder / "release"
    subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, release], check=True)
    subprocess.run(["git", "checkout", "-q", RELEASE], cwd=release, check=True)
    ours = Path(shutil.copytree(ROOT / "examples", folder / "examples"))
    pairs = [
        (
            seconds_to_output(ROOT, ours, turn),
            seconds_to_output(release, release / "examples", turn),
        )
        for turn in range(1 + TURNS)
    ]
    return pairs[1:]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        pairs = measure(Path(folder))
    ratios = [ours / theirs for ours, theirs in pairs]
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(
        f"edit to output: {ours:.1f} s; in the release: {theirs:.1f} s; ratio "
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), "
        f"target at most {TARGET}"
    )
    return int(statistics.median(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
