"""Times whole `ringmaster` processes on the example, with Debian's inputs already cached."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS = 3
REPEATS = 5

# What is timed, its peer, and the most that their ratio may be.
TARGETS = [("budget edited", "clean build", 0.2), ("no change", "check", 3.0)]


def seconds(*arguments: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "ringmaster", *arguments], check=True, capture_output=True
    )
    return time.perf_counter() - started


def measure(folder: Path) -> dict[str, float]:
    description = Path(shutil.copytree(EXAMPLES, folder / "examples"), "systems/hello.yaml")
    original, output = description.read_text(), folder / "out"
    build = ("build", description, "-o", output)
    times: dict[str, list[float]] = defaultdict(list)
    seconds(*build)  # fills the cache
    for _ in range(ROUNDS):
        shutil.rmtree(output)
        description.write_text(original)
        times["clean build"].append(seconds(*build))
        for repeat in range(REPEATS):
            firmware = (output / "image/flash.bin").read_bytes()
            description.write_text(original.replace("budget: 2ms", f"budget: {3 + repeat}ms"))
            times["budget edited"].append(seconds(*build))
            if (output / "image/flash.bin").read_bytes() == firmware:
                sys.exit("the edit did not reach the firmware")
            times["no change"].append(seconds(*build))
            times["check"].append(seconds("check", description))
    return {name: statistics.median(samples) for name, samples in times.items()}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        medians = measure(Path(folder))
    for name, peer, limit in TARGETS:
        print(
            f"{name}: {medians[name]:.2f} s; {peer}: {medians[peer]:.2f} s; "
            f"ratio {medians[name] / medians[peer]:.2f}, target at most {limit}"
        )
    return int(any(medians[name] > limit * medians[peer] for name, peer, limit in TARGETS))


if __name__ == "__main__":
    sys.exit(main())
