"""What a `proxy` section lets its enclave reach, and how that gets to the proxy's command line."""

import itertools
import re

import pytest

from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.tools.show import as_data, merged_tree
from support import enclave, write_system


def judged(folder, *proxies, linux=None, **settings):
    enclaves = {
        f"e{n}": enclave(**{"shared_memory": "12KiB", "proxy": each} | settings)
        for n, each in enumerate(proxies)
    }
    return compiler.check(write_system(folder, enclaves, linux=linux or {}))


def launcher(folder, proxy, **settings):
    verdict = judged(folder, proxy, **settings)
    assert verdict.diagnostics == ()
    return make_plan(verdict).linux.launchers[0]


def test_every_enclave_has_a_valid_user_of_its_own(tmp_path):
    names = ["root", "video", "1:30", "A.b_", "x" * 27, "x" * 28, "x" * 47 + "y", "x" * 47 + "z"]
    enclaves = {name: enclave(shared_memory="12KiB", period="100ms") for name in names}

    linux = make_plan(compiler.check(write_system(tmp_path, enclaves))).linux

    users = [each.arguments[1] for each in linux.launchers]
    assert users[:4] == ["rm-root", "rm-video", "rm-1-30", "rm-a-b-"]
    assert sorted(users) == sorted(set(users)) == [each.split(":")[0] for each in linux.accounts]
    assert all(re.fullmatch(r"[a-z][a-z0-9-]{0,30}", user) for user in users)


@pytest.mark.parametrize(
    ("proxy", "options"),
    [
        ({}, "--user rm-e0"),
        ({"user": "root"}, ""),
        ({"read": ["/a//b/", "/a/b"], "write": ["/c"]}, "--user rm-e0 --read /a/b --write /c"),
        ({"user": "root", "directory": "/srv/a"}, "--directory /srv/a"),
        ({"user": "root", "tmp": "1KiB", "cores": [1, 0]}, "--tmp 1024 --cores 1,0"),
        ({"user": "root", "tmp": "0B"}, "--tmp 0"),
        (
            {"user": "root", "connect": ["tcp/443", "udp/any"], "listen": ["udp/65535"]},
            "--connect tcp/443 --connect udp/any --listen udp/65535",
        ),
        (
            {"connect": ["/run//b.sock"], "listen": ["/run/a/socket", "/tmp/a"]},
            "--user rm-e0 --connect /run/b.sock --listen /run/a/socket --listen /tmp/a",
        ),
        ({"user": "root", "listen": ["/run/a.sock"]}, "--listen /run/a.sock"),
        # Root's enclave could leave a link there too.
        ({"user": "root", "write": ["/var"], "stdin": "/var/in"}, "--stdin /var/in --write /var"),
    ],
)
def test_the_proxys_options(tmp_path, proxy, options):
    arguments = list(launcher(tmp_path, proxy).arguments)
    position = arguments.index("--operations")
    del arguments[position : position + 2]

    assert arguments == [*options.split(), "0", "e0"]


def test_show_gives_cores_as_numbers(tmp_path):
    judged(tmp_path, {"cores": [1]})

    shown = as_data(merged_tree(tmp_path / "system.yaml"))

    assert shown["enclaves"]["e0"]["proxy"] == {"cores": [1]}


@pytest.mark.parametrize(
    ("proxy", "operations"),
    [
        ({}, "open,inspect,pipes,rearrange,attributes"),
        ({"tmp": "0B"}, "open,inspect,pipes"),
        ({"read": ["/tmp/a"]}, "open,inspect,pipes"),
        ({"tmp": "0B", "directory": "/srv/a"}, "open,inspect,pipes,rearrange,attributes"),
        ({"write": ["/dev/tty1"]}, "open,inspect,pipes,rearrange,attributes,terminal"),
        ({"write": ["/"]}, "open,inspect,pipes,rearrange,attributes,terminal"),
        ({"write": ["/devices"]}, "open,inspect,pipes,rearrange,attributes"),
        ({"tmp": "0B", "listen": ["udp/any"]}, "open,inspect,pipes,sockets"),
        ({"connect": ["/tmp/real.sock"]}, "open,inspect,pipes,sockets"),
        ({"operations": ["open", "pipes"]}, "open,pipes"),
        ({"operations": []}, ""),
    ],
)
def test_a_proxy_gets_the_operations_that_its_paths_and_ports_need(tmp_path, proxy, operations):
    arguments = launcher(tmp_path, proxy).arguments

    assert arguments[arguments.index("--operations") + 1] == operations


def test_a_launcher_leaves_a_directory_in_a_writable_folder_to_the_proxy(tmp_path):
    planned = launcher(tmp_path, {"write": ["/data"], "directory": "/data/a"})

    assert (planned.directory, planned.folders) == ("/", {})
    assert planned.arguments[2:4] == ("--directory", "/data/a")


@pytest.mark.parametrize(
    ("core", "proxy", "cores"),
    [(0, {}, (1,)), (1, {}, (0,)), ("auto", {}, None), (0, {"cores": [0]}, (0,))],
)
def test_a_posix_enclaves_proxy_keeps_off_its_core(tmp_path, core, proxy, cores):
    posix = {"runtime": "posix", "memory": "1MiB", "shared_memory": "1MiB"}

    plan = make_plan(judged(tmp_path, proxy, core=core, **posix))

    arguments = plan.linux.launchers[0].arguments
    given = [value for option, value in itertools.pairwise(arguments) if option == "--cores"]
    assert given == [",".join(map(str, cores or (1 - plan.enclaves[0].core,)))]


@pytest.mark.parametrize(
    ("proxy", "rule", "words"),
    [
        ({"connect": [443]}, "bad-port", "`tcp/443` or `udp/443`"),
        ({"connect": ["443/TCP"]}, "bad-port", "write `tcp/443`"),
        ({"listen": ["udp:014550"]}, "bad-port", "write `udp/14550`"),
        ({"listen": ["tcp/*"]}, "bad-port", "write `tcp/any`"),
        ({"listen": ["tcp/0"]}, "bad-port", "out of range"),
        ({"listen": ["tcp/65536"]}, "bad-port", "out of range"),
        ({"listen": ["tcp/" + "9" * 5000]}, "bad-port", "out of range"),
        ({"listen": ["udp/5000-5010"]}, "bad-port", "is a range"),
        ({"connect": ["10.0.0.1:80"]}, "bad-port", "has a host"),
        ({"connect": ["https"]}, "bad-port", "`tcp/443`"),
        ({"connect": ["unix:///run/a"]}, "bad-port", "write `/run/a`"),
        ({"connect": ["/run/" + "a" * 103]}, "bad-path", "107 bytes"),
        ({"connect": ["/run"]}, "bad-path", "is a folder"),
        ({"listen": ["/etc/passwd/a"]}, "bad-path", "is a file"),
        ({"listen": ["/var/run/a.sock"]}, "socket-denied", "/run belongs to another user"),
        ({"listen": ["/srv/a/sock"], "stdout": "/srv/a/out"}, "socket-denied", "another user"),
        ({"connect": "tcp/443"}, "wrong-type", "must be a list"),
        ({"connect": [f"tcp/{n + 1}" for n in range(65)]}, "out-of-range", "`tcp/any`"),
        ({"read": [f"/{n}" for n in range(64)], "write": ["/a"]}, "out-of-range", "64 paths"),
        ({"read": ["maps"]}, "bad-path", "doesn't start with `/`"),
        ({"read": ["/maps/*.bin"]}, "bad-path", "not a pattern"),
        ({"read": ["/etc/passwd/a"]}, "bad-path", "is a file"),
        ({"writable": ["/a"]}, "unknown-key", "`write`"),
        ({"write": ["/var/log"]}, "write-denied", "belongs to root"),
        ({"operations": ["socket"]}, "unknown-choice", "`sockets`"),
        ({"operations": ["open"], "listen": ["tcp/80"]}, "grant-unused", "`sockets`"),
        ({"operations": [], "read": ["/a"]}, "grant-unused", "`open`"),
        ({"tmp": "1MiB", "read": ["/tmp/a"]}, "grant-unused", "the real /tmp"),
        ({"cores": [2]}, "unknown-core", "2 cores"),
        ({"cores": []}, "out-of-range", "needs a core"),
    ],
)
def test_a_mistake_in_the_sandbox(tmp_path, proxy, rule, words):
    (fault,) = judged(tmp_path, proxy).diagnostics

    assert fault.rule == rule
    assert words in fault.message + fault.help


@pytest.mark.parametrize(
    ("other", "faults"),
    [
        ({"read": ["/data"]}, []),
        ({"user": "ann", "write": ["/data"], "stdout": "/data/out"}, []),
        ({"write": ["/data"]}, ["write-denied"]),
        ({"write": ["/data/b"]}, ["write-denied"]),
        ({"stdout": "/data/out"}, ["folder-shared"]),
        ({"user": "ann", "directory": "/data/b"}, ["folder-shared"]),
        ({"write": ["/tmp/pipe"]}, []),
        ({"listen": ["/data/socket"]}, ["socket-denied"]),
        ({"user": "ann", "listen": ["/data/socket"]}, []),
        ({"connect": ["/data/socket"]}, []),
    ],
)
def test_sharing_a_folder_that_another_writes(tmp_path, other, faults):
    verdict = judged(tmp_path, {"user": "ann", "write": ["/data", "/tmp/pipe"]}, other)

    assert [each.rule for each in verdict.diagnostics] == faults


@pytest.mark.parametrize(
    ("proxy", "faults"),
    [
        ({"write": ["/data/out"], "stdout": "/data/out"}, ["bad-path"]),
        ({"write": ["/data/out/more"], "stderr": "/data/out"}, ["bad-path"]),
        ({"write": ["/data"], "stdout": "/data/out"}, []),
        ({"write": ["/dev/console"]}, []),
    ],
)
def test_a_folder_to_write_cannot_take_the_place_of_an_output(tmp_path, proxy, faults):
    assert [each.rule for each in judged(tmp_path, proxy).diagnostics] == faults


@pytest.mark.parametrize(("modules", "ok"), [("yama", False), ("yama,landlock,bpf", True)])
def test_landlock_must_stay_on(tmp_path, modules, ok):
    assert judged(tmp_path, {}, linux={"kernel_args": [f"lsm={modules}"]}).ok == ok


def test_a_socket_has_one_server(tmp_path):
    server = {"user": "ann", "listen": ["/run/a/socket"]}

    (fault,) = judged(tmp_path, server, server).diagnostics

    assert (fault.rule, fault.message) == ("socket-denied", "`e0` serves /run/a/socket too")
