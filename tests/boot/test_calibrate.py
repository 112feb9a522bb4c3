"""The boards' overheads are what `ringmaster calibrate` measures."""

import json
import re

import pytest

from ringmaster.project.loading import load_project
from ringmaster.tools.drill.calibrate import Calibration
from support import ROOT, enclave, ringmaster, write_system


@pytest.mark.campaign
@pytest.mark.parametrize(
    "name",
    [pytest.param("qemu-virt", marks=pytest.mark.headline), "qemu-virt-gicv2", "qemu-virt-stage2"],
)
def test_a_board_with_guessed_overheads_gets_the_built_in_ones(name, tmp_path):
    text = (ROOT / f"boards/{name}.yaml").read_text()
    guessed = re.sub(r"(?m)^(  (?:switch|interrupt|\w+_call)): .*", r"\1: 1us  # a guess", text)
    (tmp_path / "mine.yaml").write_text(guessed)
    built_in = load_project(write_system(tmp_path, {"a": enclave()}, board=name)).board
    description = write_system(tmp_path, {"a": enclave()}, board="mine.yaml")

    result = ringmaster("calibrate", description, "--write", "--format", "json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (0, False)
    assert (tmp_path / "mine.yaml").read_text().count("# a guess") == 4
    written = dict(load_project(description).board.overheads)
    for key, stated in built_in.overheads:
        figures = report["overheads"][key]
        assert written[key] == figures["proposed_ns"]
        # Another build of Debian's kernel cuts into the paths at other points.
        # These two are small differences between maxima.
        assert key in ("linux_call", "per_task") or figures["measured_ns"] >= 0.6 * stated
    measured = {key: figures["measured_ns"] for key, figures in report["overheads"].items()}
    allowed = built_in.overheads.switch + built_in.overheads.linux_call
    assert measured["switch"] + measured["linux_call"] >= 0.6 * allowed
    assert Calibration(built_in, measured).too_low == [], "run `calibrate --write` on it"
