"""The studies' figures, from what was recorded."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from studies.drone import OBJECTIVES, Flight
from studies.pendulum import Trial

_PROCESS, _ENCLAVE, _GREY = "#d55e00", "#0072b2", "#555555"


def _save(figure: Figure, path: Path) -> None:
    with mpl.rc_context({"svg.hashsalt": "ringmaster", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def plot_pendulum(trial: Trial, path: Path) -> None:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    angle, loop = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    # The process is drawn wider, so that it shows from under the enclave.
    sides = [("Linux process", trial.process, _PROCESS, 4), ("Enclave", trial.enclave, _ENCLAVE, 2)]
    for label, recording, colour, width in sides:
        style: dict[str, Any] = {"color": colour, "linewidth": width}
        angle.plot(*zip(*recording.angles, strict=True), label=label, **style)
        loop.step(*zip(*recording.loop_times, strict=True), where="pre", **style)
    for axes in (angle, loop):
        axes.axvspan(*trial.stalled, color="#e6e6e6", zorder=0)
        axes.axvline(trial.crashed, color=_GREY, linestyle="--", linewidth=1)
        axes.spines[["top", "right"]].set_visible(False)
    above = angle.get_xaxis_transform()
    angle.text(
        sum(trial.stalled) / 2, 1.03, "Linux stalls the output", transform=above, ha="center"
    )
    angle.text(trial.crashed, 1.03, "Linux crashes", transform=above, ha="center")
    angle.set(ylabel="Angle (°)", ylim=(-100, 100), yticks=(-90, 0, 90))
    angle.legend(loc="upper left", frameon=False)
    loop.set(ylabel="Loop time (ms)", xlabel="Emulated time (s)", yscale="log", ylim=(3, 5000))
    loop.set_yticks((10, 100, 1000), ("10", "100", "1000"))
    loop.set_xlim(0, trial.enclave.time)
    _save(figure, path)


def plot_drone(protected: Flight, unprotected: list[Flight], path: Path) -> None:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    _plot_flights(left, "The planner as a Linux process", unprotected, _PROCESS)
    _plot_flights(right, "The planner as an enclave", [protected], _ENCLAVE)
    left.set_ylabel("North (m)")
    _save(figure, path)


def _on_map(place: complex) -> tuple[float, float]:
    return place.imag, place.real


def _plot_flights(axes: Axes, title: str, flights: list[Flight], colour: str) -> None:
    axes.set(title=title, xlabel="East (m)", aspect="equal", xlim=(-6, 72), ylim=(-12, 51))
    axes.spines[["top", "right"]].set_visible(False)
    mission = zip(*map(_on_map, (0j, *OBJECTIVES)), strict=True)
    axes.plot(*mission, ":s", color=_GREY, markerfacecolor="white", linewidth=1)
    for obstacle in flights[0].vehicle.obstacles:
        axes.add_patch(Circle(_on_map(obstacle.centre), obstacle.radius, color="#bbbbbb"))
    for flight in flights:
        vehicle = flight.vehicle
        axes.plot(*zip(*map(_on_map, vehicle.path), strict=True), color=colour, linewidth=2)
        for attack, index in flight.attacks.items():
            _label(axes, vehicle.path[index], attack, "o", outwards=True)
        ending = vehicle.fate or ("arrived" if flight.has_arrived else "lost")
        _label(axes, vehicle.place, ending, "X" if vehicle.fate else "*", outwards=False)


def _label(axes: Axes, place: complex, text: str, marker: str, outwards: bool) -> None:
    """To one side of the mission's loop, so that it lies clear of the path."""
    axes.plot(*_on_map(place), marker, color="black", markersize=5 if outwards else 9)
    if 2.5 < place.real < 35:
        text, offset = text.replace(" the", "\nthe"), (10 if outwards else -22, 0)
        alignment = "left" if outwards else "right"
    else:
        offset, alignment = (0, 18 if (place.real > 20) == outwards else -18), "center"
        text = text.replace(" the", "\nthe")
    axes.annotate(
        text, _on_map(place), offset, textcoords="offset points", ha=alignment, va="center", size=9
    )
