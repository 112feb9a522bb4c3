"""The README's commands on minimal Debian 12 and 13, and the Containerfile's steps."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from support import EXAMPLES, PI_LINUX, ROOT, enclave, ringmaster, snapshot, write_system

RELEASES = ["bookworm", "trixie"]
INSTALL = "apt-get update -qq && apt-get install -y -qq --no-install-recommends"
NOBODY = "65534:65534"
GREETING = "Hello from the secure world"
BOOT = f"run --until '{GREETING}' --timeout 300s"


@pytest.mark.parametrize("release", RELEASES)
def test_make_demo_installs_all_that_it_needs(new_root, repository, release):
    root = new_root(release, "demo")
    shutil.copytree(repository, root.path / "clone")

    root.run(f"{INSTALL} make")

    said = root.boot("cd /clone && make demo")

    assert f"\n{GREETING}\n" in said


@pytest.fixture(scope="module")
def release_of_a_product(tmp_path_factory, repository):
    """What a team keeps: its project, Ringmaster's wheel and an export. It was built here."""
    folder = tmp_path_factory.mktemp("release")
    project = folder / "project"
    shutil.copytree(EXAMPLES / "enclaves/primes", project / "primes")
    primes = enclave("primes", runtime="posix", memory="256KiB", shared_memory="128KiB")
    pi = {"board": "raspberrypi4", "linux": PI_LINUX}
    write_system(project, {"primes": primes | {"libraries": ["mbedtls"]}}, variants={"pi": pi})
    for command in (["export", "../inputs"], ["build"], ["build", "--variant", "pi"]):
        result = ringmaster(*command, cwd=project)
        assert result.returncode == 0, result.stderr
    images = {path.parent.name: snapshot(path) for path in project.glob("build/*/image")}
    shutil.rmtree(project / "build")
    wheel = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, repository]
    subprocess.run(wheel, check=True)
    return folder, images


@pytest.mark.parametrize("release", RELEASES)
def test_a_wheel_and_an_export_give_equal_images_with_no_network(
    new_root, release_of_a_product, release
):
    folder, images = release_of_a_product
    root = new_root(release, "wheel")
    shutil.copytree(folder, root.path / "home/user")
    root.run(
        f"{INSTALL} ca-certificates python3-venv && python3 -m venv /venv && "
        f"/venv/bin/pip install -q /home/user/*.whl && chown -R {NOBODY} /home/user"
    )

    user = {"user": NOBODY, "HOME": "/home/user", "RINGMASTER_INPUTS": "/home/user/inputs"}
    begin = "cd; PATH=/venv/bin:$PATH; umask 077"

    root.run(
        f"{begin}; cd project; ringmaster build; ringmaster build --variant pi",
        offline=True,
        **user,
    )
    said = root.boot(
        f"{begin}; ringmaster init new; cd new; ringmaster {BOOT}", offline=True, **user
    )

    rebuilt = (root.path / "home/user/project").glob("build/*/image")
    assert f"\n{GREETING}\n" in said
    assert {"flash.bin", "sdcard.img"} <= {*images["test"], *images["test-pi"]}
    assert {path.parent.name: snapshot(path) for path in rebuilt} == images


def test_the_containerfiles_steps_give_a_ringmaster_that_works(new_root, repository):
    text = (ROOT / "Containerfile").read_text().replace("\\\n", "")
    (_, base), *steps = re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE)
    assert base.endswith(" debian:13")
    root, settings = new_root("trixie", "container"), {}
    for instruction, rest in steps:
        if instruction == "RUN":
            root.run(rest)
        elif instruction == "COPY":
            source, target = rest.split()
            shutil.copytree(repository / source, root.path / target.lstrip("/"))
        else:
            settings[instruction] = rest
    (program,), work = json.loads(settings.pop("ENTRYPOINT")), settings.pop("WORKDIR")
    variables = dict([settings.pop("ENV").split("=")])

    root.run(f"mkdir {work}; cd {work}; {program} init; {program} build", **variables)
    said = root.boot(
        f"cd {work}; {program} {BOOT} --trace run.pftrace; "
        f"timeout 20 {program} native | head -n 1 >native.txt",
        **variables,
    )

    assert not settings
    assert re.search(rf"\n{GREETING}\n.*^traced \d+ jobs", said, re.DOTALL | re.MULTILINE)
    assert (root.path / work.lstrip("/") / "native.txt").read_text() == f"{GREETING}\n"
