"""`init` and `check` from the outside: output, JSON fields and exit statuses."""

import json

import pytest

from support import HELLO, enclave, ringmaster, snapshot, write_system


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
