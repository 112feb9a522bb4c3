"""The real proxy but for its module, on the host's Linux, in namespaces of its own."""

import ctypes
import os
import pwd
import re
import struct
import subprocess
import time
from errno import EACCES, EADDRINUSE, EAGAIN, EFAULT, EINVAL, EISCONN, ENOENT, ENOSYS, EXDEV
from pathlib import Path

import pytest

from support import ROOT, descendants, eventually, is_alive

LIBC = ctypes.CDLL(None)
CREATE_RULESET = 444
LANDLOCK_VERSION = LIBC.syscall(CREATE_RULESET, None, 0, 1)
# This is about the host's kernel, which no install can change. boot/test_sandbox.py always runs.
pytestmark = pytest.mark.skipif(
    LANDLOCK_VERSION < 6 or subprocess.run(["unshare", "-mn", "true"], check=False).returncode != 0,
    reason="the proxy needs root and Linux 6.12",
)

SOURCES = [
    *(path for path in (ROOT / "normal-world/proxy").glob("*.c") if path.name != "module.c"),
    ROOT / "tests/c/proxy_test.c",
]
# Files' modes would allow everything: the sandbox alone refuses.
BOX = """
set -e
mount -t tmpfs run /run
mkdir /run/box
cd /run/box
mkdir readable
touch readable/file hidden writable-not
chown -R nobody .
"""
GRANTS = "--read /run/box/readable --read /proc --directory /run/box/writable"
OPERATIONS = "--operations open,inspect,rearrange,attributes,sockets"

REFUSED = [
    *("new_ring", "exec", "fork", "signal", "ptrace", "outlive_supervisor", "map", "fake_input"),
    *("signal_on_input", "direct_chmod", "direct_chown", "direct_utimens", "socket"),
    *("datagram_pair", "read_hidden", "read_supervisor", "truncate_readable", "unlink_readable"),
    *("read_through_link", "set_xattr", "set_user_id", "chmod_readable", "chmod_through_link"),
    *("chmod_namesake", "touch_hidden", "chown_hidden", "duplicate", "attach_elsewhere"),
    *("allow_status", "unix_socket", "serve_again"),
]
ALLOWED = [
    *("stream_pair", "read_readable", "make_link", "chmod_writable", "chown_writable"),
    *("touch_writable", "touch_link", "list_folder", "lock", "leave_folder"),
]
ERRORS = {
    **dict.fromkeys(REFUSED, EACCES),
    **dict.fromkeys(ALLOWED, 0),
    "link_readable": EXDEV,
    "chmod_bad_pointer": EFAULT,
    "lock_again": EAGAIN,
    "unknown_call": ENOSYS,
}


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, inputs):
    program = tmp_path_factory.mktemp("proxy") / "ringmaster-proxy"
    headers = [
        f"-isystem{inputs['liburing']}/usr/include",
        f"-idirafter{inputs['linux-headers']}/uapi",
    ]
    flags = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{ROOT}/abi", *headers]
    libraries = ["-Wl,--wrap=io_uring_queue_init_params", "-luring", "-lseccomp", "-pthread"]
    subprocess.run(["gcc", *flags, *SOURCES, *libraries, "-o", program], check=True)
    return program


def start(proxy, options, before="", program="$0", **how):
    script = f'{BOX}{before}\nexec "{program}" {OPERATIONS} {options} 0 test'
    return subprocess.Popen(
        ["unshare", "-mn", "sh", "-c", script, proxy],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **how,
    )


def refusal(proxy, options, before="", **how):
    with start(proxy, options, before, **how) as process:
        text = process.stdout.read()
        try:
            return process.wait(5), text
        finally:
            process.kill()


@pytest.fixture(scope="module", params=["nobody", "root"])
def user(request):
    return request.param


@pytest.fixture(scope="module")
def lives(proxy, user):
    """The process and what it printed, which ends only when every copy of its output is closed."""
    before = f"chown -R {user} ."
    with start(proxy, f"--user {user} {GRANTS}", before) as process:
        try:
            text = process.stdout.read()
            assert "back_in_folder" in text, text
            yield process, {key: int(value) for key, value in re.findall(r"(\w+)=(-?\d+)", text)}
        finally:
            process.kill()


def test_a_process_that_is_taken_over_is_still_confined(lives):
    assert {name: lives[1][name] for name in ERRORS} == ERRORS


def test_access_answers_for_the_sandbox_too(lives):
    granted = [
        *("read_readable", "write_writable", "write_tmp", "write_null", "write_from_box"),
        *("search_box", "find_hidden", "read_socket", "read_link", "read_shelf"),
    ]
    refused = [
        *("write_readable", "write_parent", "write_namesake", "read_root", "read_hidden"),
        *("read_through_link", "read_past_shelf"),
    ]
    expected = dict.fromkeys(granted, 0) | dict.fromkeys(refused, EACCES)
    expected |= {"read_missing": ENOENT, "read_bad_pointer": EFAULT}

    assert {name: lives[1][f"may_{name}"] for name in expected} == expected


def test_calls_have_their_effects(lives, user):
    process, said = lives
    changed = Path(f"/proc/{process.pid}/cwd/file").stat()

    assert (said["position"], said["user"]) == (1 << 40, pwd.getpwnam(user).pw_uid)
    assert abs(said["time"] - time.time()) < 600
    assert (changed.st_mode, changed.st_mtime) == (0o100604, 6)


def test_a_second_life_has_nothing_of_the_first(lives):
    said = lives[1]

    assert (said["second_file"], said["second_umask"]) == (said["first_file"], said["first_umask"])
    assert (said["second_lock"], said["back_in_folder"]) == (0, 1)


def test_it_has_only_the_unix_sockets_that_it_is_granted(proxy, user):
    """It may serve `private`, so that socket is there to be reached, but not connect to it."""
    served = "/run/box/served"
    grants = f"--listen {served}/socket --listen {served}/private --connect {served}/socket"
    options = f"--user {user} {GRANTS} {grants} --connect /run/box/writable/socket"
    expected = {
        **dict.fromkeys(("unix_socket", "serve", "reach_granted", "accept", "serve_private"), 0),
        **dict.fromkeys(("serve_other", "serve_connectable", "reach_private"), EACCES),
        **dict.fromkeys(("reach_through_link", "reach_abstract", "unix_datagrams"), EACCES),
        "direct_unix_socket": EACCES,
        "reach_missing": ENOENT,
        "serve_twice": EADDRINUSE,
        "reuse_stand_in": EISCONN,
        "reuse_client": EISCONN,
        "reuse_server": EINVAL,
        "send_buffer": 60000,
        "serve_again": 0,
    }

    with start(proxy, options, f"chown -R {user} .") as process:
        said = dict(re.findall(r"(\w+)=(-?\d+)", process.stdout.read()))
        process.kill()

    assert {name: int(said[name]) for name in expected} == expected


def test_the_proxy_outlives_the_program_and_dies_whole(proxy):
    with start(proxy, f"--user nobody {GRANTS}") as process:
        process.stdout.read()
        children = descendants(process.pid)
        was_alive = [is_alive(each) for each in (process.pid, *children)]
        process.kill()

    assert was_alive == [True, True]
    assert eventually(lambda: not any(map(is_alive, children)))


@pytest.mark.parametrize("online", [True, False])
def test_its_threads_keep_to_those_of_its_cores_that_are_online(proxy, online):
    everywhere = os.sched_getaffinity(0)
    cores = f"{max(everywhere)},1023" if online else "1023"

    with start(proxy, f"--user nobody {GRANTS} --cores {cores}") as process:
        process.stdout.read()
        family = (process.pid, *descendants(process.pid))
        threads = [int(t.name) for each in family for t in Path(f"/proc/{each}/task").iterdir()]
        places = {core for each in threads for core in os.sched_getaffinity(each)}
        process.kill()

    assert len(threads) >= 4
    assert places == {max(everywhere)} if online else places >= everywhere


def hide_landlock():
    load_number, if_equal, answer = 0x20, 0x15, 0x06
    fail, allow = 0x50000 | ENOSYS, 0x7FFF0000
    steps = [(load_number, 0, 0, 0), (if_equal, 0, 1, CREATE_RULESET)]
    steps += [(answer, 0, 0, fail), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in steps))
    set_seccomp, with_filter = 22, 2
    LIBC.prctl(set_seccomp, with_filter, struct.pack("HP", len(steps), ctypes.addressof(code)))


def test_it_refuses_to_run_without_landlock(proxy):
    status, text = refusal(proxy, GRANTS, preexec_fn=hide_landlock)

    assert status == 1
    assert "test: will not run without Landlock" in text


@pytest.mark.parametrize("option", ["--read", "--write", "--stdin", "--stdout"])
def test_a_link_that_an_enclave_has_left_is_not_followed(proxy, user, option):
    before = f"mkdir own; ln -s /run/box/readable own/link; chown -hR {user} own"
    options = f"--user {user} {option} /run/box/own/link/file --write /run/box/own"

    status, text = refusal(proxy, options, before)

    assert status == 1
    assert "link is a link that an enclave could have made" in text


@pytest.mark.parametrize(
    "links",
    [
        pytest.param("ln -s own/link way", id="behind one of root's"),
        pytest.param("ln -s /run/box/readable own/moved; ln -s own/moved way", id="root's, moved"),
    ],
)
def test_a_link_of_roots_does_not_vouch_for_what_an_enclave_can_change(proxy, links):
    before = (
        f"mkdir own; ln -s /run/box/readable own/link; chown -hR nobody own; chown 0 .; {links}"
    )

    status, text = refusal(
        proxy, "--user nobody --write /run/box/way --read /run/box/way/no", before
    )

    assert status == 1
    assert "is a link that an enclave could have made" in text


def test_roots_own_links_are_followed(proxy):
    before = "chown 0 .; mkdir a; ln -s ../readable/ a/near; ln -s /run/box/a/near far"

    with start(
        proxy, "--user nobody --read /run/box/far --directory /run/box/writable", before
    ) as p:
        text = p.stdout.read()
        p.kill()

    assert "read_readable=0\n" in text


def test_a_loop_of_links_ends(proxy):
    status, text = refusal(proxy, "--read /run/loop", "ln -s loop /run/loop")

    assert status == 1
    assert "cannot open /run/loop: Too many levels" in text


def test_root_that_may_write_everywhere_has_its_old_rights(proxy):
    """All that it changes is in the box, or in a /tmp of the test's."""
    before = 'exec 9<"$0"; mount -t tmpfs tmp /tmp; chmod 0 hidden'
    options = "--write / --directory /run/box/writable"

    with start(proxy, options, before, program="/proc/self/fd/9") as process:
        text = process.stdout.read()
        has_private_tmp = Path(f"/proc/{process.pid}/root/run/ringmaster-tmp").exists()
        process.kill()

    assert "read_hidden=0\n" in text
    assert not has_private_tmp


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--read /run/box/missing", 1, "cannot open /run/box/missing: No such file"),
        ("--write /dev/missing", 1, "cannot open /dev/missing: No such file"),
        ("--read relative", 2, "cannot take --read relative"),
        ("--connect tcp/65536", 2, "cannot take --connect"),
        ("--listen 80", 2, "cannot take --listen"),
        ("--operations open,ope", 2, "cannot take --operations"),
        ("--cores 0,", 2, "cannot take --cores"),
    ],
)
def test_a_mistake_on_the_command_line(proxy, options, status, words):
    found, text = refusal(proxy, options)

    assert found == status
    assert words in text
