"""`ringmaster build`, for real, in a folder with an awkward name."""

import os
import shutil
import signal
import subprocess

import pytest

from ringmaster.base.host import cache_folder
from ringmaster.base.limits import MAX_ENCLAVES
from support import (
    COMMAND,
    ROOT,
    descendants,
    enclave,
    eventually,
    is_alive,
    ringmaster,
    snapshot,
    write_program,
    write_system,
)

CODE = '#include "../common header.h"\nint one(void);\nint main(void) { return one() + ANSWER; }\n'


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.output = folder / "build/test"
        self.source = folder / "my enclave's $(code)"

    def reset(self):
        write_program(self.source, CODE)
        (self.source / "sub dir").mkdir(exist_ok=True)
        (self.source / "sub dir/a $b.c").write_text("int one(void) { return 1; }\n")
        (self.folder / "common header.h").write_text("#define ANSWER 41\n")
        self.describe()

    def describe(self, board="qemu-virt", **settings):
        write_system(self.folder, {"mine": enclave(self.source.name, **settings)}, board=board)

    def build(self, *options, **settings):
        return ringmaster("build", *options, cwd=self.folder, **settings)

    def start_build(self, *options):
        command = [*COMMAND, "build", *map(str, options)]
        return subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("build") / "grüße, $HOME 100%")


@pytest.fixture
def project(shared_project):
    shared_project.reset()
    result = shared_project.build()
    assert result.returncode == 0, result.stderr
    return shared_project


def test_no_change_runs_no_step(project):
    before = snapshot(project.output)

    result = project.build(env={"CFLAGS": "--nonsense", "MAKEFLAGS": "-n"})

    assert (result.returncode, result.stderr) == (0, "")
    assert snapshot(project.output) == before
    assert {"image/flash.bin", "image/Image", "image/initramfs.cpio", "kas.yml"} <= before.keys()


def test_the_image_holds_no_path_of_this_machine(project):
    paths = [os.fsencode(path) for path in (project.folder, cache_folder(), ROOT)]

    for file in filter(os.path.isfile, (project.output / "image").rglob("*")):
        image = file.read_bytes()
        assert [path for path in paths if path in image] == []


def test_a_budget_rebuilds_only_the_firmware(project):
    before = snapshot(project.output)
    project.describe(budget="2ms")

    steps = project.build().stderr

    assert [line.partition("] ")[2] for line in steps.splitlines()] == [
        "secure OS",
        "firmware image",
    ]
    assert snapshot(project.output)["image/flash.bin"] != before["image/flash.bin"]


def test_a_header_outside_the_folder_is_tracked(project):
    before = snapshot(project.output)
    (project.folder / "common header.h").write_text("#define ANSWER 42\n")

    assert project.build().returncode == 0
    assert snapshot(project.output)["image/flash.bin"] != before["image/flash.bin"]


def test_a_failed_link_keeps_the_finished_steps(project):
    write_program(project.source, "int other;")
    assert project.build().returncode == 1
    project.reset()

    result = project.build()

    assert (result.returncode, "Trusted Firmware-A" in result.stderr) == (0, False)


def test_a_compiler_error_is_shown_as_it_is_and_loses_nothing(project):
    before = snapshot(project.output)
    write_program(project.source, "int main(void)\n{\n    return nonsense;\n}\n")

    result = project.build(env={"LC_ALL": "C"})

    assert result.returncode == 1
    assert f"\n{project.source.name}/main.c:3:12: error: 'nonsense' undeclared" in result.stderr
    assert "    3 |     return nonsense;\n" in result.stderr
    assert snapshot(project.output) == before


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("char big[99999]; int main(int n) { return big[n]++; }", "error[program-too-large]"),
        (
            '__attribute__((section(".data.x,\\"awx\\"//"))) int main(void) { return 0; }',
            "error[program-not-loadable]",
        ),
        ("_Thread_local int x; int main(void) { return x++; }", "remove _Thread_local"),
        ('#include <stdio.h>\nint main(void) { printf("x"); }', "use rm_printf"),
        (
            "int absent(void);\nint main(void) { absent(); }",
            "\nmy enclave's $(code)/main.c:2: undef",
        ),
        ("int other;", "undefined reference to `main'"),
    ],
)
def test_a_program_that_could_not_be_loaded_is_refused(project, code, complaint):
    write_program(project.source, code)

    result = project.build()

    assert result.returncode == 1
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("0x68000000", "0x60400000", "runs into the initramfs (0x60400000.."),
        ("0x68000000", "0x7ffff000", "runs past Linux's RAM"),
        ("flash_size: 64MiB", "flash_size: 260KiB", "error[firmware-too-large]"),
    ],
)
def test_images_that_do_not_fit_the_board_are_refused(project, right, wrong, complaint):
    board = (ROOT / "boards/qemu-virt.yaml").read_text()
    (project.folder / "board.yaml").write_text(board.replace(right, wrong))
    project.describe(board="board.yaml")

    result = project.build()

    assert result.returncode == 1
    assert complaint in result.stderr


@pytest.mark.campaign
@pytest.mark.parametrize("scheduler", ["fp", "edf"])
def test_the_most_enclaves_fit_the_ram_that_check_allows_the_kernel(tmp_path, scheduler):
    each = enclave(period="1s", attest=True)
    enclaves = {f"e{number:03}": each for number in range(MAX_ENCLAVES)}
    linux = {"disable": ["fw-cfg", "virtio"]}
    write_system(tmp_path, enclaves, board="qemu-virt-stage2", scheduler=scheduler, linux=linux)

    result = ringmaster("build", cwd=tmp_path)

    assert result.returncode == 0, result.stderr


def test_compose_drops_the_image_only_once_it_is_stale(project):
    ringmaster("compose", "-o", project.output, cwd=project.folder)
    assert (project.output / "image/flash.bin").exists()

    project.describe(budget="3ms")
    ringmaster("compose", "-o", project.output, cwd=project.folder)
    assert not (project.output / "image").exists()


@pytest.mark.campaign
def test_two_builds_fetch_what_their_cache_lacks_once(project, tmp_path, monkeypatch):
    (tmp_path / "cache/inputs").mkdir(parents=True)
    for slow_to_unpack in (cache_folder() / "inputs").glob("linux-*"):
        (tmp_path / "cache/inputs" / slow_to_unpack.name).symlink_to(slow_to_unpack)
    monkeypatch.setenv("RINGMASTER_CACHE", str(tmp_path / "cache"))

    builds = [project.start_build("-o", tmp_path / name) for name in "ab"]
    said = "".join(build.communicate()[1] for build in builds)

    assert [build.returncode for build in builds] == [0, 0], said
    assert said.count("fetching busybox") == 1
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b") == snapshot(project.output)
    shutil.rmtree(tmp_path / "cache")


# Last, because the next build starts afresh.
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_the_output_whole_and_no_tool_running(project, number):
    before = snapshot(project.output)
    board = (ROOT / "boards/qemu-virt.yaml").read_text()
    (project.folder / "board.yaml").write_text(board.replace("0x60000000", "0x62000000"))
    project.describe(board="board.yaml")

    with project.start_build() as build:
        assert eventually(lambda: len(descendants(build.pid)) > 4)
        tools = descendants(build.pid)
        build.send_signal(number)

    assert eventually(lambda: not any(map(is_alive, tools)), seconds=3)
    assert snapshot(project.output) == before
