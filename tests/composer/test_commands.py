"""`init` and `check` from the outside: output, JSON fields and exit statuses."""

import hashlib
import json

import pytest

from support import HELLO, ROOT, enclave, ringmaster, snapshot, write_system


def test_check_needs_no_tools():
    result = ringmaster("check", HELLO, "--format", "json", env={"PATH": ""})

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["diagnostics"]) == (0, True, [])
    assert 3_000_000 < report["enclaves"]["hello"]["response_ns"] < 3_500_000


def test_a_rejection_has_the_fixed_json_fields(tmp_path):
    path = write_system(tmp_path, {"a": enclave(budget="6ms"), "b": enclave(budget="6ms")})

    result = ringmaster("check", "--format", "json", path)

    report = json.loads(result.stdout)
    (diagnostic,) = report["diagnostics"]
    assert (result.returncode, report["ok"]) == (1, False)
    assert report["enclaves"]["b"]["response_ns"] is None
    assert diagnostic.keys() >= {"rule", "severity", "message", "help", "file", "line", "column"}
    assert (diagnostic["file"], diagnostic["line"], diagnostic["column"]) == (str(path), 13, 13)


def test_one_bad_file_among_several_fails_the_check(tmp_path):
    bad = write_system(tmp_path, {"a": enclave(core=9)})

    text = ringmaster("check", HELLO, bad)
    report = json.loads(ringmaster("check", HELLO, bad, "--format", "json").stdout)

    assert text.returncode == 1
    assert f"{HELLO}: ok" in text.stdout
    assert f"{bad}: rejected, with 1 error" in text.stdout
    assert report["enclaves"].keys() == {f"{HELLO}:hello", f"{HELLO}:spin", f"{bad}:a"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["check"],
        ["check", "missing.yaml"],
        ["check", HELLO, "--format", "xml"],
        ["compose", HELLO],
        ["compose", HELLO, "-o", HELLO],
        ["run", HELLO, "--timeout", "60"],
        ["run", HELLO, "--until", ""],
        ["frobnicate"],
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, arguments):
    result = ringmaster(*arguments, cwd=tmp_path)

    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["compose", "build", "run"])
def test_a_rejected_system_makes_nothing(tmp_path, command):
    path = write_system(tmp_path, {"a": enclave(core=9)})

    result = ringmaster(command, path, "-o", tmp_path / "out")

    assert result.returncode == 1
    assert "error[unknown-core]" in result.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_tool_names_its_package(tmp_path):
    bare = {"PATH": "", "RINGMASTER_CACHE": str(tmp_path / "cache")}

    result = ringmaster("build", HELLO, "-o", tmp_path / "out", env=bare)

    assert result.returncode == 2
    assert "cannot find apt-get\nhelp: sudo apt-get install apt\n" in result.stderr


def test_a_loop_of_links_gives_a_message(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    cache = {"RINGMASTER_CACHE": str(tmp_path / "loop")}

    for arguments in (["init", "loop"], ["compose", HELLO, "-o", "loop"], ["build", HELLO]):
        assert ringmaster(*arguments, cwd=tmp_path, env=cache).stderr.startswith("error: ")


@pytest.mark.parametrize("folder", ["My Drone (v2)", "1.10", "日本"])
def test_init_makes_a_project_that_checks(tmp_path, folder):
    assert ringmaster("init", tmp_path / folder).returncode == 0
    assert ringmaster("check", cwd=tmp_path / folder).returncode == 0


@pytest.mark.parametrize("name", ["enclaves", "enclaves/hello/main.c"])
def test_init_overwrites_nothing(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)

    assert ringmaster("init", cwd=tmp_path).returncode == 2
    assert snapshot(tmp_path) == before


def test_a_misspelt_command_gets_a_suggestion():
    assert "Did you mean 'check'?" in ringmaster("chek").stderr


def test_the_printed_plan_has_no_files_contents(tmp_path):
    (tmp_path / "blob").write_bytes(data := bytes(1 << 20))
    path = write_system(tmp_path, {"a": enclave()}, linux={"files": {"/etc/blob": "blob"}})

    printed = ringmaster("plan", path).stdout

    content = json.loads(printed)["linux"]["files"]["/etc/blob"]["content"]
    assert content == {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    assert len(printed) < 50_000


@pytest.mark.parametrize("command", ["check", "schedule", "map", "report"])
@pytest.mark.parametrize("budget", ["1ms", "auto"])
def test_a_wrong_overhead_is_reported(tmp_path, command, budget):
    board = (ROOT / "boards/qemu-virt.yaml").read_text()
    (tmp_path / "board.yaml").write_text(board.replace("switch: 29us", "switch: 29"))
    tasks = {"t": {"period": "100ms", "budget": "1ms"}}
    write_system(tmp_path, {"a": enclave(budget=budget, tasks=tasks)}, board="board.yaml")

    result = ringmaster(command, cwd=tmp_path)

    assert result.returncode == 1
    assert "error[missing-unit]" in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
