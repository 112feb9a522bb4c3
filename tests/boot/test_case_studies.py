"""The pendulum and the drone, with and without protection."""

import re

import pytest

from ringmaster import compiler
from studies import pendulum
from studies.drone import OBJECTIVES, Study
from studies.flight_log import HEADING_SIZE, LENGTH_SIZE, TAG_SIZE, AlteredLog, unsealed
from studies.plots import plot_drone, plot_pendulum

pytestmark = [pytest.mark.campaign, pytest.mark.headline]


@pytest.fixture(scope="module")
def trial(lab):
    return pendulum.run_trial(lab.folder / "pendulum", lab.output)


@pytest.fixture(scope="module")
def study(lab):
    return Study(lab.folder / "drone", lab.output)


@pytest.fixture(scope="module")
def protected(study):
    return study.protected()


@pytest.fixture(scope="module")
def unprotected(study):
    return study.hijacked(), study.killed()


def test_the_process_balances_until_its_output_stalls(trial):
    stalled, released = trial.stalled

    assert max(abs(angle) for time, angle in trial.process.angles if time < stalled - 0.2) < 6
    assert trial.process.logged_lines > 150
    assert stalled < trial.process.fell_at < trial.crashed
    assert max(time for _, time in trial.process.loop_times) > 900 * (released - stalled)


def test_the_enclave_balances_throughout_and_keeps_its_bound(trial, lab):
    verdict = compiler.check(lab.folder / "pendulum/pendulum.yaml")
    [bound] = [entry.response / 1e6 for core in verdict.schedule for entry in core.entries]

    assert trial.enclave.time > trial.crashed + 2.5
    assert 200 < trial.enclave.logged_lines < 100 * trial.lines_counted - 30, (
        "its buffers must fill"
    )
    assert max(abs(angle) for _, angle in trial.enclave.angles) < 6
    assert len(trial.enclave.loop_times) == pytest.approx(100 * trial.enclave.time, abs=2)
    assert max(abs(time - 10) for _, time in trial.enclave.loop_times) <= bound


def test_linux_downs_an_unprotected_drone_either_way(unprotected):
    hijacked, killed = unprotected

    assert hijacked.vehicle.fate == "disarmed"
    assert killed.vehicle.fate == "collided"
    assert killed.vehicle.clearance(killed.vehicle.obstacles[1]) <= 0
    for flight in unprotected:
        assert flight.vehicle.clearance(flight.vehicle.obstacles[0]) > 1


def test_the_enclave_avoids_what_appears_with_no_proxy_and_with_no_linux(protected):
    vehicle, attacks = protected.vehicle, protected.attacks
    _, second, third = (obstacle.appeared_at for obstacle in vehicle.obstacles)

    assert attacks["Linux kills the proxy"] < second < attacks["Linux crashes"] < third
    assert (vehicle.fate, protected.has_arrived) == (None, True)
    assert all(vehicle.clearance(obstacle) > 1 for obstacle in vehicle.obstacles)
    assert all(min(abs(place - goal) for place in vehicle.path) < 3 for goal in OBJECTIVES)
    heard = re.findall(r"position \d+ ms (-?\d+)", protected.ground.reports)
    assert max(map(int, heard)) / 100 < vehicle.path[second].real, "the proxy has lived on"


def test_linux_cannot_write_to_the_uart(protected):
    assert "Bus error" in protected.uart_refusal
    assert protected.vehicle.stray_bytes == 0


def test_a_ground_station_with_another_key_is_refused(protected):
    before_any_objective = protected.ground.reports.partition("objectives 1")[0]

    assert "Certificate verification failed" in before_any_objective


def test_altered_objectives_are_refused_and_sent_again(protected, study):
    for text in (protected.ground.reports, *unsealed(protected.log_files, study.keys.log)):
        assert re.findall(r"^(?:objectives \d+|.*altered)$", text, re.MULTILINE) == [
            "objectives 1",
            "the ground station's traffic was altered",
            *("objectives 1", "objectives 2", "objectives 3"),
        ]


def test_the_log_has_the_flight_and_hides_it(protected, study):
    [text] = unsealed(protected.log_files, study.keys.log)
    places = [complex(int(n), int(e)) / 100 for n, e in re.findall(r"(-?\d+) (-?\d+) cm", text)]

    assert b"position" not in protected.log_files[0]
    assert max(place.imag for place in places) > 45
    assert all(min(abs(p - flown) for flown in protected.vehicle.path) < 0.01 for p in places)


def test_no_change_to_the_log_goes_unnoticed(protected, study):
    [stored] = protected.log_files
    length = int.from_bytes(stored[HEADING_SIZE:][:LENGTH_SIZE], "little")
    second = HEADING_SIZE + LENGTH_SIZE + length + TAG_SIZE
    flips = [stored[:i] + bytes([stored[i] ^ 1]) + stored[i + 1 :] for i in range(len(stored))]
    removed, doubled = (
        stored[:HEADING_SIZE] + stored[second:],
        stored[:second] + stored[HEADING_SIZE:],
    )

    for altered in (*flips, removed, doubled, stored[:-1]):
        with pytest.raises(AlteredLog):
            unsealed([altered], study.keys.log)


def test_the_plots_name_what_happened(trial, protected, unprotected, tmp_path):
    plot_pendulum(trial, tmp_path / "pendulum.svg")
    plot_drone(protected, list(unprotected), tmp_path / "drone.svg")

    assert "Linux stalls the output" in (tmp_path / "pendulum.svg").read_text()
    assert {"disarmed", "collided", "arrived"} <= {
        *re.findall(r">(\w+)</text>", (tmp_path / "drone.svg").read_text())
    }
