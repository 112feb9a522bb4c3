"""Compiles into the cache what the headline's boot tests need, while others have the emulator.

A test that gets there first builds the same thing itself, under the same lock.
"""

import tempfile
from pathlib import Path

import libraries
from coreutils import built_coreutils
from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.backends.quick_image.rust import built_library
from ringmaster.base.host import cache_folder
from rust_support import toolchain
from support import EXAMPLES

# They are in the order in which the tests run.
with tempfile.TemporaryDirectory() as folder:
    plan = compiler.make_plan(compiler.check(EXAMPLES / "systems/pendulum.yaml", "imx8mp"))
    build_image(plan, Path(folder, "out"), Path(folder, "lock"))  # for U-Boot
libraries.sqlite_shell()
libraries.lua_interpreter()
for runtime in ("ring", "posix"):
    built_library(runtime, cache_folder(), toolchain())
built_coreutils()
