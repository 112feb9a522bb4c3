"""What kas does with kas.yml, and `--kas` and `--image` with a stand-in for kas."""

import os
import re
import subprocess

import pytest
import yaml

from kas_support import hash_of_the_layers, kas, layers_that_bitbake_sees, repository
from ringmaster import compiler
from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.base.errors import RingmasterError
from ringmaster.compiler import make_plan
from ringmaster.platform.yocto import kas_base
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import script_files, write_script
from ringmaster.tools.kas import Kas, deployed_image
from ringmaster.tools.qemu.machine import qemu_command
from support import HELLO, composed, enclave, ringmaster, write_system

IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]

# It deploys what the output's layers would, and logs how it was called.
FAKE_KAS = """#!/bin/sh
set -e
echo "$* key=$RINGMASTER_SIGNING_KEY" >>calls
if [ "$1" != build ]; then echo "$PWD/deploy"; exit; fi
case $2 in *drill/kas.yml) twin=-ringmaster-drill name=drill ;; *) twin='' name=unsigned ;; esac
mkdir -p "deploy/ringmaster-secure-os$twin"
cp "$(dirname "${2%%:*}")/secure-os/config.c" "deploy/ringmaster-secure-os$twin"
touch deploy/Image "deploy/flash-$name.bin"
touch "deploy/ringmaster-hello-image$twin-ringmaster-qemu-virt.rootfs.wic"
"""


def git(folder, *arguments):
    return subprocess.check_output(["git", *IDENTITY, *arguments], cwd=folder, text=True).strip()


def committed(folder, name):
    (repository(folder) / name).write_text('mkdir -p "$1"\n')
    git(folder, "add", ".")
    git(folder, "commit", "-qm", name)
    return git(folder, "rev-parse", "HEAD")


def write_layer(folder, settings=""):
    (folder / "conf").mkdir(parents=True)
    (folder / "conf/layer.conf").write_bytes(settings.encode())
    return folder.name


def test_kas_leaves_alone_a_repository_with_a_folder_of_a_layers_name(tmp_path):
    upstream, mine = tmp_path / "upstream", tmp_path / "mine"
    commit, own = committed(upstream, "oe-init-build-env"), committed(mine, "work")
    git(mine, "remote", "add", "origin", "/nowhere")
    for name in kas_base()["repos"]:
        (mine / name).mkdir()  # as a submodule that was never initialised
    out = composed(HELLO, mine / "out")
    local = {"url": str(upstream), "commit": commit, "branch": None}
    config = yaml.safe_load((out / "kas.yml").read_text())
    for name in kas_base()["repos"]:
        config["repos"][name] |= local
    (out / "local.yml").write_text(yaml.dump(config))

    kas("checkout", "--skip=setup_environ", out / "local.yml", cwd=mine)

    assert git(mine, "rev-parse", "HEAD") == own
    assert git(mine, "remote", "get-url", "origin") == "/nowhere"
    assert {
        git(mine / "build/kas-repos" / name, "rev-parse", "HEAD") for name in kas_base()["repos"]
    } == {commit}


def test_a_committed_clone_that_git_has_left_empty_is_refused(tmp_path):
    (tmp_path / "build/kas-repos/bitbake/.git").mkdir(parents=True)
    (tmp_path / "build/kas-repos/meta-arm").mkdir()

    result = ringmaster("compose", HELLO, "-o", "out", cwd=tmp_path)

    assert (result.returncode, "kas-repos/meta-arm is no clone" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--kas", "--attestation-key"],
        ["--image=.", "--attestation-key"],
        ["--image=.", "--signing-key"],
    ],
)
def test_a_key_that_would_be_ignored_is_refused(tmp_path, options):
    result = ringmaster("run", HELLO, *options, HELLO, cwd=tmp_path)

    assert (result.returncode, f"value for '{options[1]}'" in result.stderr) == (2, True)


@pytest.mark.parametrize("is_moved", [False, True])
def test_bitbake_gets_the_layers_in_the_order_written(tmp_path, is_moved):
    names = [write_layer(tmp_path / name) for name in ("meta-z", "meta-a", "meta-m")]
    description = write_system(tmp_path, {}, linux={"layers": names})
    out = composed(description, repository(tmp_path / "work") / "out")
    if is_moved:
        out = out.rename(out.with_name("moved"))

    layers = layers_that_bitbake_sees(out, tmp_path / "work")

    assert [layer.name for layer in layers[2:]] == [*names, "meta-test"]


def test_a_new_budget_leaves_the_hashes_of_a_cached_parse_right(tmp_path):
    """Otherwise BitBake stops the second build, because its metadata "is not deterministic"."""
    hashes = set()
    for budget in ("1ms", "2ms"):
        out = composed(write_system(tmp_path, {"a": enclave(budget=budget)}), tmp_path / "out")
        hashes.add(hash_of_the_layers(out, tmp_path / "work"))

    assert len(hashes) == 1


def test_the_layers_of_repositories_keep_their_order_too(tmp_path):
    pin = {"url": "https://example.invalid/a", "commit": "a" * 40}
    repos = {"z": pin | {"layers": ["y", "b"]}, "a": pin}
    out = composed(write_system(tmp_path, {}, linux={"repos": repos}), tmp_path / "out")

    config = yaml.safe_load((out / "kas.yml").read_text())["repos"]

    found = [(-v["prio"], n, k) for n in repos for k, v in config[n]["layers"].items()]
    assert [each[1:] for each in sorted(found)] == [("z", "y"), ("z", "b"), ("a", ".")]


@pytest.mark.parametrize(("count", "faults"), [(180, []), (181, ["out-of-range"])])
def test_no_more_layers_are_accepted_than_kas_can_order(tmp_path, count, faults):
    layers = [f"meta-{number}" for number in range(count)]
    description = write_system(tmp_path, {}, linux={"repos": {"meta-arm": {"layers": layers}}})

    assert [each.rule for each in compiler.check(description).diagnostics] == faults
    if not faults:
        text = (composed(description, tmp_path / "out") / "kas.yml").read_text()
        assert min(map(int, re.findall(r"prio: (.*)", text))) > -99


@pytest.mark.parametrize(
    ("settings", "releases"),
    [
        ('LAYERSERIES_COMPAT_old = "scarthgap"\n', "`scarthgap`"),
        ("LAYERSERIES_COMPAT_my-layer='a b'\r\n", "`a` and `b`"),
        ('# LAYERSERIES_COMPAT_x = "wrynose"\nLAYERSERIES_COMPAT_x ?= "\\\n a \\\n"', "`a`"),
        ('LAYERSERIES_COMPAT_x = "scarthgap \\\r\n wrynose"\n', None),
        ('LAYERSERIES_COMPAT_x = "a"\nLAYERSERIES_COMPAT_x:append = " wrynose"\n', None),
        ('LAYERSERIES_COMPAT_x = "a ${LAYERSERIES_COMPAT_core}"\n', None),
        ('LAYERSERIES_COMPAT_x = "a"\nrequire conf/more.inc\n', None),
        ("", None),
    ],
)
def test_a_layer_for_another_release_is_refused(tmp_path, settings, releases):
    linux = {"layers": [write_layer(tmp_path / "meta-x", settings)]}

    faults = compiler.check(write_system(tmp_path, {}, linux=linux)).diagnostics

    expected = [("layer-incompatible", f"`meta-x` is for {releases}")] if releases else []
    assert [(each.rule, each.message) for each in faults] == expected


@pytest.fixture
def plan(tmp_path, monkeypatch):
    (tmp_path / "kas").write_text(FAKE_KAS)
    (tmp_path / "kas").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    folders = dict.fromkeys(("qemu", "qemu-libraries"), tmp_path)
    monkeypatch.setattr("ringmaster.tools.kas.obtain_inputs", lambda *_: Inputs(folders))
    return make_plan(compiler.check(HELLO))


def test_qemu_boots_the_deployed_files_on_the_instruction_clock_and_changes_none(plan, tmp_path):
    builder = Kas([tmp_path / "site.yml"])

    image = builder.build_image(plan, tmp_path / "out", tmp_path / "a.lock", tmp_path / "key")

    command = " ".join(qemu_command(plan.board, image, "instructions"))
    call = f"build {tmp_path}/out/kas.yml:{tmp_path}/site.yml key={tmp_path}/key\n"
    assert (tmp_path / "calls").read_text().startswith(call)
    assert "-bios ./flash-unsigned.bin" in command
    assert "snapshot=on,file=./ringmaster-hello-image-ringmaster-qemu-virt.rootfs.wic" in command
    assert ("-icount" in command, "loader" in command) == (True, False)


def test_a_drill_boots_the_twins_and_never_the_product(plan, tmp_path):
    product = Kas().build_image(plan, tmp_path / "out", tmp_path / "a.lock", None)
    additions = script_files(plan, write_script(plan, chosen(plan, []), None, is_yocto=True))
    out = repository(tmp_path) / "drill"

    drilled = Kas().build_drill_image(plan, out, tmp_path / "a.lock", additions)

    assert (drilled.flash.name, drilled.kernel) == ("flash-drill.bin", product.kernel)
    assert drilled.disk.name.startswith("ringmaster-hello-image-ringmaster-drill-")
    assert not list((tmp_path / "out").rglob("*drill*"))
    *_, layer = layers_that_bitbake_sees(out, tmp_path, out / "drill/kas.yml")
    assert (layer / "classes-recipe/ringmaster-drill.bbclass").is_file()


def test_firmware_of_another_description_is_refused(plan, tmp_path):
    Kas().build_image(plan, tmp_path / "out", tmp_path / "a.lock", None)
    other = make_plan(compiler.check(write_system(tmp_path, {"a": enclave()}, name="hello")))

    assert deployed_image(plan, tmp_path / "deploy", tmp_path / "a.lock").disk
    with pytest.raises(RingmasterError, match="another description"):
        deployed_image(other, tmp_path / "deploy", tmp_path / "a.lock")
    with pytest.raises(RingmasterError, match=r"has no ringmaster-hello-image-.*\.wic"):
        deployed_image(plan, tmp_path, tmp_path / "a.lock")


@pytest.mark.parametrize("command", ["run", "drill", "calibrate"])
def test_a_missing_kas_is_named(tmp_path, command):
    result = ringmaster(command, HELLO, "--kas", cwd=tmp_path, env={"PATH": ""})

    assert (result.returncode, "pip install 'kas" in result.stderr) == (2, True)
