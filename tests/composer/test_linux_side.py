"""Proxies' launchers, and what a description adds to Linux's image."""

import os
import shlex
import shutil
import subprocess

import pytest
import yaml

from ringmaster import rules
from ringmaster.plan import make_plan
from support import PRODUCT_LINE, composed, enclave, write_key, write_system

AWKWARD = '/srv/it\'s "é" $HOME `id` 100%n; #*'
PROXIES = {
    "1:30": {},
    "second": {"after": ["1:30"], "restart": "never", "after_units": ["network-online.target"]},
    "third": {
        **{"after": ["second", "1:30"], "restart": "always", "user": "daemon"},
        **{"directory": AWKWARD, "stdin": f"{AWKWARD}/in", "stdout": f"{AWKWARD}/logs/out"},
    },
}


@pytest.fixture(scope="module")
def launchers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launchers")
    enclaves = {name: enclave(shared_memory="12KiB", proxy=each) for name, each in PROXIES.items()}
    description = write_system(folder, {"mute": enclave()} | enclaves, linux={"init": "systemd"})
    return composed(description, folder / "out") / "launchers"


@pytest.fixture
def image(tmp_path, launchers):
    """As much of a root file system as systemd's tools look at."""
    units = shutil.copytree(launchers / "systemd", tmp_path / "etc/systemd/system")
    for target in ("sysinit", "multi-user", "network-online"):
        (units / f"{target}.target").write_text("[Unit]\n")
    (tmp_path / "usr/bin").mkdir(parents=True)
    shutil.copy("/bin/true", tmp_path / "usr/bin/ringmaster-proxy")
    for name, owner in (("passwd", f"{os.getuid()}:0::/:"), ("group", f"{os.getgid()}:")):
        (tmp_path / "etc" / name).write_text(f"root:x:{owner}\ndaemon:x:{owner}\n")
    return tmp_path


def verify(image):
    units = sorted(image.glob("etc/systemd/system/*.service"))
    assert len(units) == len(PROXIES)
    command = ["systemd-analyze", "verify", f"--root={image}", *units]
    environment = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    plain = subprocess.run(command, capture_output=True, text=True, check=False)
    dump = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    return plain.returncode, plain.stdout + plain.stderr, dump.stdout


def test_init_scripts_pass_shellcheck_and_keep_text_as_text(launchers):
    scripts = sorted(launchers.glob("ringmaster-*"))

    subprocess.run(["shellcheck", *scripts], check=True)

    words = shlex.split(scripts[2].read_text(), comments=True)
    assert len(scripts) == len(PROXIES)
    assert "ringmaster-proxy 1 1:30 <" in scripts[0].read_text()
    assert {AWKWARD, f"<{AWKWARD}/in", f">>{AWKWARD}/logs/out"} <= set(words)


def test_systemd_reads_the_units_as_they_were_described(image):
    status, complaints, dump = verify(image)

    third = dump.partition("Unit ringmaster-third.service:")[2].partition("-> Unit")[0]
    assert (status, complaints) == (0, "")
    for line in (
        f"WorkingDirectory: {AWKWARD}\n",
        f"StandardOutputFileToAppend: {AWKWARD}/logs/out\n",
        "After: ringmaster-second.service",
        "Wants: ringmaster-1-30.service",
        "Restart: always",
        "Type: notify",
        "Command Line: /usr/bin/ringmaster-proxy --user daemon 3 third\n",
    ):
        assert line in third


def test_systemd_would_notice_a_bad_unit(image):
    unit = image / "etc/systemd/system/ringmaster-third.service"
    unit.write_text(unit.read_text().replace("%%n", "%z"))

    assert "WorkingDirectory" in verify(image)[1] or verify(image)[0]


def test_systemd_makes_the_folders(image, launchers):
    command = [
        "systemd-tmpfiles",
        "--create",
        f"--root={image}",
        launchers / "systemd/tmpfiles.conf",
    ]

    subprocess.run(command, check=os.getuid() == 0)

    assert (image / AWKWARD[1:]).is_dir()


def test_a_folder_has_one_owner_whichever_launcher_makes_it(tmp_path):
    proxies = {"a": {"stdout": "/srv/b/logs/a"}, "b": {"user": "bee", "directory": "/srv/b/"}}
    enclaves = {name: enclave(shared_memory="12KiB", proxy=each) for name, each in proxies.items()}

    first, second = make_plan(rules.check(write_system(tmp_path, enclaves))).linux.launchers

    assert list(first.folders.items()) == [("/srv/b", "bee"), ("/srv/b/logs", "root")]
    assert second.folders == {"/srv/b": "bee"}


@pytest.mark.parametrize(
    ("proxy", "rule", "words"),
    [
        ({"after": ["logger"]}, "unknown-proxy", "did you mean `loger`"),
        ({"after": ["network.target"]}, "unknown-proxy", "`after_units`"),
        ({"after": ["mute"]}, "unknown-proxy", "has no proxy"),
        ({"after": ["loger"]}, "order-cycle", "wait for each other"),
        ({"after_units": ["network"]}, "bad-name", "whole name"),
        ({"restart": "no"}, "unknown-choice", "`never`"),
        ({"user": "a b"}, "bad-name", "a-z"),
        ({"user": "1000"}, "bad-name", "a letter first"),
        ({"cwd": "/"}, "unknown-key", "`directory`"),
        ({"stdout": "console"}, "bad-path", "/dev/console"),
        ({"stdout": "/a\nExecStart=/bin/sh"}, "bad-path", "control character"),
        ({"stdout": "/a\\"}, "bad-path", "backslash"),
        ({"stdout": "/a/../b"}, "bad-path", "`..`"),
        ({"stdout": "/" + "é" * 128}, "bad-path", "too long"),
        ({"directory": "/srv/a", "stdout": "/srv/"}, "bad-path", "is a folder"),
    ],
)
def test_a_mistake_in_a_proxy_section(tmp_path, proxy, rule, words):
    enclaves = {
        "mute": enclave(),
        "a": enclave(shared_memory="12KiB", proxy=proxy),
        "loger": enclave(shared_memory="12KiB", proxy={"after": ["a"]}),
    }

    (fault,) = rules.check(write_system(tmp_path, enclaves)).diagnostics

    assert fault.rule == rule
    assert words in fault.message + fault.help


@pytest.fixture
def things(tmp_path):
    for name in (
        "one",
        "tree/bin/tool",
        "tree/.hidden",
        "tree/.git/HEAD",
        "tree/build/CACHEDIR.TAG",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "tree/bin/tool").chmod(0o700)
    (tmp_path / "tree/sbin").symlink_to("bin")
    (tmp_path / "tree/bin/again").symlink_to("..")
    for layer in ("meta mine", "other/Meta-Mine"):
        (tmp_path / layer / "conf").mkdir(parents=True)
        (tmp_path / layer / "conf/layer.conf").touch()
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(257 << 20)
    return tmp_path


def test_files_go_where_cp_would_put_them(things):
    files = {"/etc/": "one", "//srv/./renamed": "one", "/opt/": "tree"}

    plan = make_plan(rules.check(write_system(things, {}, linux={"files": files})))

    assert {path: (file.content, file.executable) for path, file in plan.linux.files.items()} == {
        "/etc/one": (b"one", False),
        "/srv/renamed": (b"one", False),
        "/opt/.hidden": (b"tree/.hidden", False),
        "/opt/bin/tool": (b"tree/bin/tool", True),
        "/opt/sbin/tool": (b"tree/bin/tool", True),
    }


COMMIT = "0123456789" * 4
URL = "https://git.example/meta-x.git"


@pytest.mark.parametrize(
    ("linux", "rule", "words"),
    [
        ({"files": {"/a": "pipe"}}, "copy-unreadable", "not an ordinary file"),
        ({"files": {"/a": "empty"}}, "copy-unreadable", "no file"),
        ({"files": {"/a": "huge"}}, "copy-unreadable", "256MiB"),
        ({"files": {"/a": "x" * 300}}, "copy-unreadable", "too long"),
        ({"files": {"/a/one": "one", "/a/": "one"}}, "files-collide", "another entry's"),
        ({"files": {"/a": "one", "/a/b": "one"}}, "files-collide", "another entry's"),
        ({"files": {"/a/b": "one", "/a": "one"}}, "files-collide", "is a folder"),
        ({"files": {"/etc": "one"}}, "files-collide", "end the path with `/`"),
        ({"files": {"/tmp/a": "one"}}, "files-collide", "hide"),
        ({"files": {"/etc/passwd": "one"}}, "files-collide", "Ringmaster's own"),
        ({"kernel_args": ["a=1 b=2"]}, "bad-name", "one entry for each"),
        ({"kernel_args": ["a='${@d}'"]}, "bad-name", "letters"),
        ({"kernel_args": ["module.sig-enforce=1"]}, "bad-kernel-argument", "module"),
        ({"kernel_args": ["a" * 800] * 2}, "bad-kernel-argument", "1601 bytes"),
        ({"packages": ['a"${@d}']}, "bad-name", "a-z"),
        ({"layers": ["tree"]}, "not-a-layer", "`tree`"),
        ({"layers": ["meta mine", "other/Meta-Mine"]}, "names-collide", "`meta-mine`"),
        ({"repos": {"x": {"url": URL}}}, "missing-key", "`commit`"),
        ({"repos": {"x": {"url": URL, "commit": "main"}}}, "bad-name", "whole hash"),
        ({"repos": {"x": {"url": "/srv/x", "commit": COMMIT}}}, "bad-name", "`layers`"),
        ({"repos": {"meta-amr": {"layers": ["meta-arm-bsp"]}}}, "missing-key", "`meta-arm`"),
        ({"repos": {"x": {"url": URL.replace("//", "//a:b@")}}}, "bad-repository", "password"),
    ],
)
def test_a_mistake_in_the_images_contents(things, linux, rule, words):
    (fault,) = rules.check(write_system(things, {}, linux=linux)).diagnostics

    assert fault.rule == rule
    assert words in fault.message + fault.help


@pytest.mark.parametrize("linux", [{"files": {"/etc/": "meta mine"}}, {"layers": ["meta mine"]}])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_private_key_is_not_copied(things, linux, ending):
    (things / "meta mine/README").write_text(
        "It starts with -----BEGIN PRIVATE KEY-----\nand so on."
    )
    description = write_system(things, {}, linux=linux)
    assert rules.check(description).ok

    key = write_key(things / "meta mine/conf/.key")
    key.write_bytes(key.read_bytes().replace(b"\n", ending))

    assert [each.rule for each in rules.check(description).diagnostics] == ["private-key-copied"]


def test_layers_repositories_and_packages_reach_yocto(things):
    linux = {
        "init": "busybox",
        "packages": ["strace", "libstdc++"],
        "kernel_args": ["a=1", "b"],
        "layers": ["meta mine"],
        "repos": {
            "meta-openembedded": {"layers": ["meta-python"]},
            "meta-arm": {"commit": COMMIT},
            "x": {"url": URL, "commit": COMMIT},
        },
    }

    out = composed(write_system(things, {}, linux=linux), things / "out")

    config = yaml.safe_load((out / "kas.yml").read_text())
    repos, image = config["repos"], next(out.glob("meta-test/**/*-image.bb")).read_text()
    assert (out / "layers/meta-mine/conf/layer.conf").is_file()
    assert "layers/meta-mine" in repos["system"]["layers"]
    assert list(repos["meta-openembedded"]["layers"]) == ["meta-oe", "meta-python"]
    assert (repos["meta-arm"]["commit"], "branch" in repos["meta-arm"]) == (COMMIT, False)
    assert repos["x"] == {"url": URL, "commit": COMMIT, "layers": {".": None}}
    assert 'INIT_MANAGER ?= "mdev-busybox"' in config["local_conf_header"]["ringmaster"]
    assert 'IMAGE_INSTALL += "strace libstdc++"' in image
    assert 'RINGMASTER_KERNEL_ARGS = "a=1 b"' in image


def test_the_examples_units_and_scripts_are_in_its_layer(tmp_path):
    out = composed(PRODUCT_LINE, tmp_path / "out")

    files = out / "meta-product-line/recipes-ringmaster/launchers/files"
    assert subprocess.run(["diff", "-r", "-xREADME", files, out / "launchers"]).returncode == 0
