"""Builds and boots systems, one QEMU at a time. Each board has a folder, to build TF-A once."""

import dataclasses
import os
import re
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from emulator_turns import lent, turn
from overlay import with_overlays
from ringmaster import compiler
from ringmaster.backends.quick_image.attestation import THROWAWAY
from ringmaster.backends.quick_image.image import build_image
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import CROSS
from ringmaster.base.output import File, component_files
from ringmaster.compiler import make_plan
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from ringmaster.tools.source_lines import SourceLines
from support import ROOT, write_system

BOARDS = ["qemu-virt", "qemu-virt-gicv2"]
LINUX = Path(__file__).parent / "linux"
TIMEOUT = 240


@dataclasses.dataclass
class Run:
    console: str
    bounds: dict[str, int]

    def figures(self, name):
        """The `key=number` pairs of the last line that starts with `name:`."""
        lines = re.findall(rf"\b{name}:((?: \w+=-?\d+)+)$", self.console, re.MULTILINE)
        assert lines, f"no figures from {name} in:\n{self.console}"
        return {key: int(value) for key, value in re.findall(r"(\w+)=(-?\d+)", lines[-1])}

    def assert_kept_time(self, name, after):
        """A meter has reported since the text `after`, and has always been within its bound."""
        figures = self.figures(name)
        assert self.console.rindex(f"{name}: ") > self.console.rindex(after)
        assert figures["misses"] == 0
        assert 0 < figures["response"] <= self.bounds[name]


class Lab:
    def __init__(self, folder, board):
        self.folder, self.board = folder, board
        self.output = folder / "out"
        self.lock = folder / "system.lock"
        self.root = folder / "root"

    def boot(
        self,
        enclaves,
        until,
        before="",
        after="",
        *,
        kernel=None,
        options=None,
        overlays=(),
        change_plan=lambda plan: plan,
        **settings,
    ):
        """`before` and `after` are shell commands that Linux runs around the launchers.

        With no `until`, the machine must stop by itself. `kernel` is bytes to boot in place of
        Linux, `options` are for `run.boot`, and `overlays` are folders with files for the scripts.
        """
        verdict = compiler.check(write_system(self.folder, enclaves, board=self.board, **settings))
        plan = change_plan(make_plan(verdict))
        with lent():
            image = build_image(plan, self.output, self.lock, attestation_key=THROWAWAY)
        image = dataclasses.replace(image, kernel_args=(*QUICK_BOOT, *image.kernel_args))
        if before or after:
            image = self._with_scripts(image, {"0-before": before, "z-after": after}, overlays)
        if kernel:
            image = dataclasses.replace(image, kernel=image.kernel.with_name("not-linux"))
            image.kernel.write_bytes(kernel)
        console = self._console_of(plan, image, until, **options or {})
        bounds = {e.entity.enclave: e.response for core in verdict.schedule for e in core.entries}
        return Run(console, bounds)

    def run_with(self, console):
        """For a machine that the command has booted."""
        return Run(console, {})

    def _console_of(self, plan, image, until, answer=None, **options):
        chunks = []
        show = SourceLines(plan, image).added_to(chunks.append)

        def show_and_answer(lines):
            show(lines)
            return answer(lines)

        try:
            options["answer"] = answer and show_and_answer
            found = boot(plan.board, image, show, until, timeout=TIMEOUT, **options)
            ending = until if found else "the timeout"
        except RingmasterError as error:
            ending = str(error)
        console = b"".join(chunks).decode(errors="replace")
        (self.folder / "console.txt").write_text(console)
        assert ending == (until or "the machine has powered off or reset"), console
        return console

    def _with_scripts(self, image, scripts, overlays):
        if not self.root.exists():
            self._build_linux_tools(image)
        for name, commands in scripts.items():
            (self.root / "etc/init.d" / name).write_text(f"#!/bin/sh\n{commands}\n")
            (self.root / "etc/init.d" / name).chmod(0o755)
        return with_overlays(image, self.root, *overlays)

    def _build_linux_tools(self, image):
        (self.root / "etc/init.d").mkdir(parents=True)
        module = shutil.copytree(LINUX, self.folder / "linux")
        kernel = image.inputs.folders["linux-headers"] / "build"
        options = [f"M={module}", f"ABI={ROOT / 'abi'}", "CONFIG_DEBUG_INFO_BTF_MODULES="]
        subprocess.run(["make", "-s", "-C", kernel, *options], check=True)
        shutil.copy(module / "hostile.ko", self.root)
        flags = ["-static", "-O2", "-Wall", "-Wextra", "-Werror"]
        program = ["-o", self.root / "keep_fp", LINUX / "keep_fp.c"]
        subprocess.run([f"{CROSS}gcc", *flags, *program], check=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with nullcontext() if item.get_closest_marker("boots_in_process") else turn():
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def patient_threads():
    """QEMU wakes its main thread every round. On a busy host, that must not preempt the cores'."""
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@pytest.fixture(scope="session")
def labs(tmp_path_factory):
    return {board: Lab(tmp_path_factory.mktemp("lab"), board) for board in BOARDS}


@pytest.fixture(scope="session")
def lab(labs):
    return labs["qemu-virt"]


@pytest.fixture(scope="session")
def stage2_lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"), "qemu-virt-stage2")


@pytest.fixture(scope="module", params=BOARDS)
def each_lab(labs, request):
    return labs[request.param]


@pytest.fixture(
    scope="module", params=[BOARDS[0], pytest.param(BOARDS[1], marks=pytest.mark.campaign)]
)
def each_lab_in_a_campaign(labs, request):
    return labs[request.param]


@pytest.fixture
def break_kernel(monkeypatch):
    def replace(path, right, wrong):
        def altered(component, unaltered=component_files):
            for name, file in unaltered(component):
                assert name != path or right.encode() in file.content
                text = file.content.replace(right.encode(), wrong.encode())
                yield name, File(text) if name == path else file

        monkeypatch.setattr("ringmaster.backends.compose.component_files", altered)

    return replace
