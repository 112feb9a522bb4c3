"""Runs a case study in QEMU, says how it ended, and plots it."""

import argparse
from pathlib import Path

from studies.drone import Flight, Study
from studies.flight_log import unsealed
from studies.pendulum import run_trial
from studies.plots import plot_drone, plot_pendulum
from studies.vehicle import STEP_MS


def pendulum(folder: Path, plot: Path) -> None:
    trial = run_trial(folder, folder / "out")
    print("Linux stalled the output from {:.2f} s to {:.2f} s,".format(*trial.stalled), end=" ")
    print(f"and crashed at {trial.crashed:.2f} s")
    for name, recording in (("process", trial.process), ("enclave", trial.enclave)):
        steepest = max(abs(angle) for _, angle in recording.angles)
        longest = max(time for _, time in recording.loop_times)
        fell_at = recording.fell_at
        ending = f"fell at {fell_at:.2f} s" if fell_at else f"stayed within {steepest:.1f}°"
        print(f"{name}: {ending}; the longest of its loops took {longest:.3f} ms")
    plot_pendulum(trial, plot)


def _summary(name: str, flight: Flight) -> Flight:
    vehicle = flight.vehicle
    ending = vehicle.fate or ("arrived" if flight.has_arrived else "did not arrive")
    met = (each for each in vehicle.obstacles if each.appeared_at is not None)
    gaps = ", ".join(f"{max(0, vehicle.clearance(each)):.1f} m" for each in met)
    print(f"{name}: {'; '.join(flight.attacks)}\n  {ending}; its gaps to the obstacles: {gaps}")
    return flight


def drone(folder: Path, plot: Path) -> None:
    study = Study(folder, folder / "out")
    unprotected = [_summary("process", fly()) for fly in (study.hijacked, study.killed)]
    protected = _summary("enclave", study.protected())
    log = folder / "flight.txt"
    log.write_text("".join(unsealed(protected.log_files, study.keys.log)))
    print(f"  its log is authentic, and is decrypted in {log}. Besides positions, it has:")
    for line in log.read_text().splitlines():
        if not line.startswith("position"):
            print(f"    {line}")
    recovered = _summary("enclave, with Linux restarted", study.recovered())
    crashed, *later = (index * STEP_MS / 1000 for index in recovered.attacks.values())
    print(
        "  Linux was back after {:.1f} s, and the link after {:.1f} s".format(
            *(each - crashed for each in later)
        )
    )
    plot_drone(protected, unprotected, plot)


def main() -> None:
    studies = {"pendulum": pendulum, "drone": drone}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--plot", type=Path, help="an .svg, .png or .pdf file")
    arguments = parser.parse_args()
    folder = Path("build", f"{arguments.study}-study").resolve()
    plot = arguments.plot or folder / f"{arguments.study}.svg"
    print("building, then running in QEMU", flush=True)
    studies[arguments.study](folder, plot)
    print(f"wrote {plot}")


if __name__ == "__main__":
    main()
