"""The Open POSIX Test Suite from Debian's source, unchanged, compiled once for both sides."""

import hashlib
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilers import compiler_for_linux, from_debian, run
from ringmaster.backends.quick_image.apt import Archive
from ringmaster.base.host import cache_folder, plain_environment, progress

# These are from the suite's Makefile and LDFLAGS, without -g and the warnings.
_SUITE_FLAGS = ("-O2", "-std=gnu99", "-D_POSIX_C_SOURCE=200112L", "-D_XOPEN_SOURCE=600", "-w")
# ringmaster-cc adds these. Without it, the objects outlive any change to the SDK.
_ENCLAVE_FLAGS = (
    *("-fno-pie", "-mno-outline-atomics", "-fno-asynchronous-unwind-tables"),
    *("-fstack-clash-protection", "--param=stack-clash-protection-guard-size=12"),
)
# A case that doesn't compile is tried again with these, which glibc's other headers bring in.
_ASSUMED_HEADERS = ("-include", "fcntl.h", "-include", "sys/stat.h", "-include", "sys/time.h")


class Suite:
    def __init__(self) -> None:
        source = from_debian("posixtestsuite", Archive.source)
        self._cases = source / "conformance"
        self._compiler = [*compiler_for_linux(), *_SUITE_FLAGS, *_ENCLAVE_FLAGS]
        self._compiler.append(f"-I{source / 'include'}")
        key = repr((self._compiler, run([self._compiler[0], "--version"], source)))
        self.folder = cache_folder() / "conformance" / hashlib.sha256(key.encode()).hexdigest()[:24]

    def names(self) -> list[str]:
        """The C files that the suite's `locate-test --execs` finds, as in interfaces/mmap/1-1."""
        files = (path for path in self._cases.rglob("[0-9]*-[0-9]*.c"))
        names = (str(path.relative_to(self._cases).with_suffix("")) for path in files)
        return sorted(name for name in names if "-buildonly" not in name)

    def compiled(self, names: list[str]) -> dict[str, Path]:
        """Returns the object of each case that compiles. The caller must lock `folder`."""
        objects = self.folder / "objects"
        missing: dict[Path, list[Path]] = {}
        for name in names:
            if not any((objects / f"{name}{end}").exists() for end in (".o", ".refused")):
                missing.setdefault((objects / name).parent, []).append(self._cases / f"{name}.c")
        if missing:
            progress("compiling the Open POSIX Test Suite, which is done once")
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(self._compile, missing, missing.values()))
        return {name: path for name in names if (path := objects / f"{name}.o").exists()}

    def _compile(self, folder: Path, files: list[Path]) -> None:
        shutil.rmtree(scratch := folder / "scratch", ignore_errors=True)
        scratch.mkdir(parents=True)
        for more in ((), _ASSUMED_HEADERS):
            command = [*self._compiler, *more, "-c", *map(str, files)]
            errors = subprocess.run(
                command, cwd=scratch, env=plain_environment(), capture_output=True, check=False
            ).stderr
            for made in scratch.glob("*.o"):
                made.rename(folder / made.name)
            if not (files := [file for file in files if not (folder / f"{file.stem}.o").exists()]):
                return
        for file in files:
            if os.fsencode(file) not in errors:
                raise RuntimeError(f"the compiler has failed on {file}: {errors!r}")
            (folder / f"{file.stem}.refused").write_bytes(errors)
