"""Compiles into the cache what the headline's boot tests need, while others have the emulator.

A test that gets there first builds the same thing itself, under the same lock.
"""

import libraries
from coreutils import built_coreutils
from ringmaster.backends.quick_image.rust import built_library
from ringmaster.base.host import cache_folder
from rust_support import toolchain

# They are in the order in which the tests run.
libraries.sqlite_shell()
libraries.lua_interpreter()
for runtime in ("ring", "posix"):
    built_library(runtime, cache_folder(), toolchain())
built_coreutils()
