"""Rust programs, and the lock file's toolchain."""

import os
import shutil
import subprocess

from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import RUST
from ringmaster.base.host import cache_folder
from support import program, ringmaster


def write_package(folder, main="fn main() {}", manifest="", name="app"):
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "src/main.rs").write_text(main)
    package = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2024"\n'
    (folder / "Cargo.toml").write_text(package + manifest)
    return folder


def toolchain():
    return obtain_inputs(cache_folder(), None, [RUST])


def cargo(folder, *arguments, **variables):
    """Returns all that it has said."""
    host = {"CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER": "rust-host-cc"}
    environment = os.environ | toolchain().environment | host | variables
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(["cargo", *arguments], cwd=folder, env=environment, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def copy_of_the_workspace(folder):
    """The boot tests' programs, beside the crate, and with a lock file."""
    assert ringmaster("crate", folder / "ringmaster").returncode == 0
    workspace = shutil.copytree(program("rust"), folder / "a workspace")
    cargo(workspace, "generate-lockfile")
    return workspace
