"""The lock file's Rust toolchain: the crate's own tests and lints, and whole builds."""

import os
import re
import subprocess

import pytest

from ringmaster.backends.quick_image import apt
from ringmaster.backends.quick_image.inputs import obtain_entry
from ringmaster.backends.quick_image.packages import RUST
from ringmaster.backends.quick_image.rust import built_library
from ringmaster.backends.quick_image.unpacking import LIBRARY_FOLDERS
from ringmaster.base.host import cache_folder
from ringmaster.base.output import exclusive
from rust_support import cargo, copy_of_the_workspace, toolchain, write_package
from support import EXAMPLES, ROOT, enclave, ringmaster, snapshot, write_system

pytestmark = pytest.mark.campaign


@pytest.fixture(scope="module")
def with_linters(tmp_path_factory):
    """Variables for `cargo`, with clippy, rustfmt and rustdoc of the toolchain's release."""
    inputs, cache = toolchain(), cache_folder()
    archive = apt.Archive(cache, apt.HOST_LISTS)
    with exclusive(cache / "apt"):
        names = ("rust-web-clippy", "rustfmt-web")
        pins = tuple(archive.binary(name, apt.HOST, apt.OLDSTABLE) for name in names)
    linters, rust = obtain_entry(cache, archive, "linters", pins, os.environ), inputs.folders[RUST]
    return {
        "PATH": f"{linters}/usr/bin:{inputs.environment['PATH']}",
        "LD_LIBRARY_PATH": ":".join(str(rust / folder) for folder in LIBRARY_FOLDERS),
        "RUSTDOC": str(rust / "usr/bin/rustdoc"),
        "SYSROOT": str(rust / "usr"),
        "CARGO_HOME": str(tmp_path_factory.mktemp("cargo")),  # rustup's has its own subcommands
        "CARGO_TARGET_DIR": str(tmp_path_factory.mktemp("target")),
    }


@pytest.mark.headline
def test_the_crate_passes_its_tests_and_refuses_what_would_be_unsafe(with_linters):
    # Only with unstable features does rustdoc check the number of each error.
    said = cargo(ROOT / "sdk/rust/ringmaster", "test", **with_linters, RUSTC_BOOTSTRAP="1")
    assert len(re.findall(r" - compile fail \.\.\. ok", said)) == 7
    assert "heap::tests" in said


@pytest.mark.headline
def test_clippy_and_rustfmt_accept_all_the_rust(with_linters, tmp_path):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.rs"]
    files = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    rustfmt = ["rustfmt", "--check", "--edition", "2024", *files]
    subprocess.run(rustfmt, cwd=ROOT, env=with_linters, check=True)

    sysroot = built_library("ring", cache_folder(), toolchain())
    as_enclave = {"RUSTFLAGS": f"--cfg=ringmaster --sysroot={sysroot}"}
    strictly = ["--", "-Dwarnings"]
    for folder in (ROOT / "sdk/rust/ringmaster", EXAMPLES / "enclaves/governor"):
        cargo(folder, "clippy", "--locked", "--all-targets", *strictly, **with_linters)
        target = ["--target", "aarch64-unknown-none"]
        cargo(folder, "clippy", *target, *strictly, **with_linters, **as_enclave)
    cargo(copy_of_the_workspace(tmp_path), "clippy", *strictly, **with_linters)


def test_an_export_builds_the_same_programs_elsewhere_with_no_network(tmp_path):
    workspace = copy_of_the_workspace(tmp_path)
    enclaves = {
        "bare": enclave(workspace / "bare", memory="256KiB"),
        "hosted": enclave(workspace / "hosted", runtime="posix", memory="1MiB"),
    }
    description = write_system(tmp_path, enclaves)
    for command in (["build", description, "-o", "one"], ["export", "inputs", description]):
        assert (result := ringmaster(*command, cwd=tmp_path)).returncode == 0, result.stderr

    offline = {
        "RINGMASTER_CACHE": str(tmp_path / "cache"),
        "RINGMASTER_INPUTS": str(tmp_path / "inputs"),
        "RINGMASTER_MIRROR": "file:/nowhere",
        "CARGO_NET_OFFLINE": "true",
    }
    (crate := next(tmp_path.glob("inputs/itoa-*.crate"))).rename(tmp_path / "whole")
    crate.write_bytes((tmp_path / "whole").read_bytes() + b"\0")
    again = ["build", description, "-o", tmp_path / "two"]
    assert f"{crate} is missing or damaged" in ringmaster(*again, env=offline).stderr
    (tmp_path / "whole").replace(crate)
    assert (result := ringmaster(*again, env=offline)).returncode == 0, result.stderr

    assert snapshot(tmp_path / "one/image") == snapshot(tmp_path / "two/image")
    for program in tmp_path.glob("one/image/enclaves/*.elf"):
        for path in (tmp_path, cache_folder(), "/proc/self/fd/9"):
            assert os.fsencode(path) not in program.read_bytes()


def test_what_cargo_new_leaves_builds_and_each_mistake_names_the_users_file(tmp_path):
    cargo(tmp_path, "new", "--vcs", "none", "app")
    app, before = tmp_path / "app", snapshot(tmp_path / "app")

    def build(runtime="posix"):
        settings = {"runtime": runtime, "memory": "384KiB", "shared_memory": "64KiB"}
        write_system(tmp_path, {"app": enclave("app", **settings)})
        return ringmaster("build", "system.yaml", "-o", "out", cwd=tmp_path)

    result = build()
    assert (result.returncode, "warning" in result.stderr) == (0, False), result.stderr
    assert snapshot(app) == before

    write_package(app, "fn main() {\n    nothing();\n}")
    assert "--> app/src/main.rs:2:5" in build().stderr
    write_package(app, "#![no_std]\nfn main() {}")
    assert "must use the `ringmaster` crate" in build("ring").stderr
    write_package(app, 'fn main() { let _ = std::process::Command::new("x").status(); }')
    assert "call-unsupported" in build().stderr

    write_package(app, manifest='[dependencies]\nitoa = "=1.0.15"')
    cargo(app, "generate-lockfile")
    assert build().returncode == 0
    write_package(app, manifest='[dependencies]\nitoa = "=1.0.14"')
    assert "Cargo.lock is out of date" in build().stderr
