"""The examples of docs/extending.md, applied to a copy of the source."""

import json
import re
import shutil
import subprocess

import pytest

from support import ROOT, ringmaster

FOLDERS = (
    "abi boards composer firmware kas meta-ringmaster normal-world sdk secure-os templates schemas"
)
STEP = re.compile(
    r"^(Create|Append to|Change) `(.+)`:\n((?:\n```\w+\n(?:(?!```).*\n)+```\n)+)", re.M
)


def changed(text, diff):
    lines = [line or " " for line in diff.splitlines()]
    old, new = ("".join(f"\n{each[1:]}" for each in lines if each[0] != gone) for gone in "+-")
    assert text.count(old) == 1, old
    return text.replace(old, new)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs the extended command, in the folder of the copy."""
    root, page = tmp_path_factory.mktemp("extended"), (ROOT / "docs/extending.md").read_text()
    for name in FOLDERS.split():
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "LICENSE", root)
    (root / "clocked.yaml").write_text(ringmaster("board", "show", "qemu-virt-stage2").stdout)
    applied = 0
    for action, name, blocks in STEP.findall(page):
        (path := root / name).parent.mkdir(exist_ok=True)
        assert path.exists() == (action != "Create"), name
        for block in re.findall(r"```\w+\n(.*?)```", blocks, re.S):
            text = path.read_text() if path.exists() else ""
            path.write_text(changed(text, block) if action == "Change" else text + block)
            applied += 1
    assert applied == page.count("```") / 2

    def run(*arguments):
        return ringmaster(*arguments, cwd=root, env={"PYTHONPATH": str(root / "composer")})

    run.root = root
    return run


def test_the_rule_is_applied_and_explained(extended):
    found = json.loads(extended("check", "--format=json").stdout)["diagnostics"]

    assert [(each["rule"], each["severity"]) for each in found] == [("owner-stays-down", "warning")]
    assert "on_fault: restart" in extended("explain", "owner-stays-down").stdout


def test_the_key_is_checked_and_shown(extended):
    (extended.root / "late.yaml").write_text("include: [system.yaml]\nrevision: 10000\n")

    assert "out-of-range" in extended("check", "late.yaml").stdout
    assert json.loads(extended("show", "--format=json").stdout)["revision"] == 7


def test_the_boot_flow_is_planned_and_makes_its_image(extended, tmp_path):
    board = (extended.root / "clocked.yaml").read_text().replace("platform: qemu", "platform: acme")
    (extended.root / "acme-board.yaml").write_text(re.sub(r"(?m)^qemu: .*\n", "", board))
    (extended.root / "acme.yaml").write_text("include: [system.yaml]\nboard: acme-board.yaml\n")
    (tmp_path / "bl1.bin").write_text("first")
    (tmp_path / "given.fip").write_text("rest")

    boot = json.loads(extended("plan", "acme.yaml").stdout)["boot"]
    arguments = [f"{name}={value}" for name, value in boot["arguments"].items()]
    makefile, image = extended.root / "firmware" / boot["makefile"], f"{boot['firmware']}.bin"
    command = ["make", "-f", makefile, *arguments, "TFA=.", "FIP=given.fip", image]
    subprocess.run(command, cwd=tmp_path, check=True)

    assert (tmp_path / image).read_bytes() == b"ACME" + b"first".ljust(256 << 10, b"\0") + b"rest"


@pytest.mark.campaign
@pytest.mark.headline
def test_the_driver_board_runtime_and_feature_boot_together(extended):
    result = extended("run", "--until", "seconds since 1970", "--timeout", "200s")

    assert result.returncode == 0, result.stdout + result.stderr
    seconds = re.search(r"revision 7, at (\d+) seconds", result.stdout)
    assert int(seconds[1]) > 1_700_000_000
