"""Builds a Rust enclave for this machine, with the lock file's toolchain and crates."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ringmaster.backends.quick_image.cargo_messages import users_path
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import RUST
from ringmaster.backends.quick_image.rust import crates_for
from ringmaster.base.host import cache_folder
from ringmaster.plan.enclaves import EnclavePlan


def cargo_command(
    enclave: EnclavePlan, variables: Sequence[str], folder: Path, lock_path: Path | None
) -> list[str]:
    """It runs in `folder`, once the library is there. `variables` are those for host.mk."""
    assert enclave.sources.package
    cache = cache_folder()
    inputs = obtain_inputs(cache, lock_path, [RUST])
    command = ["env", f"PATH={inputs.environment['PATH']}", "make", "-s"]
    command += ["-f", "ringmaster/sdk/rust/program.mk", "host", "RUNTIME=posix", *variables]
    command += [f"SOURCE=sources/{enclave.slug}", f"BINARY={enclave.sources.package.binary}"]
    command.append(f"CRATES={crates_for(enclave, cache, inputs)}")
    # gdb then shows the user's files, and not their copies. make can't hold every path.
    original = os.path.realpath(users_path(enclave, "tree"))
    if re.fullmatch(r"[\w./+@-]+", f"{original}{folder.resolve()}"):
        return [*command, f"TREE_NAME={original}"]
    return [*command, f"WORK={enclave.slug}.cargo"]
