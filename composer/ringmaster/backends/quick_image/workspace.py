"""The folder in which one output is compiled.

It lies in the cache: the makefiles of Linux and TF-A can't cope with every path that a user may
choose, and the output itself is left alone until all has succeeded.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import ninja

from ringmaster.backends.quick_image.cargo_messages import cargo_hint, with_users_paths
from ringmaster.backends.quick_image.headers import header_hint
from ringmaster.backends.quick_image.inputs import OPTIONAL, Inputs
from ringmaster.backends.quick_image.seal import is_intact, seal, unseal
from ringmaster.backends.quick_image.signing import Signer
from ringmaster.backends.templates import rendered
from ringmaster.backends.yocto import image_files_of, service_sources_of, sources_of
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import CROSS, supervised
from ringmaster.base.output import (
    File,
    OutputFolder,
    exclusive,
    file_sha256,
    fingerprint,
    replace_file,
)
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan

_NOISE = (b"ninja: no work", b"ninja: build stop", b"FAILED: ", b": ", b"make: *")


def workspace_path(cache: Path, output: Path) -> Path:
    return cache / "builds" / hashlib.sha256(os.fsencode(output.resolve())).hexdigest()[:16]


class Workspace:
    def __init__(self, path: Path, lock: int, inputs: Inputs) -> None:
        self.path, self.inputs = path, inputs
        self._lock = lock
        self._user_paths: dict[bytes, bytes] = {}
        self._enclaves: dict[bytes, EnclavePlan] = {}
        self._steps: dict[bytes, EnclavePlan] = {}
        self._linked: dict[str, Path] = {}
        self._failed: EnclavePlan | None = None
        self.is_consistent = True
        """A tool that is stopped halfway may leave a file that make takes for finished."""
        self.flavour = ""
        """The folder of the parts that differ in a drill, so that none can reach a product."""

    def prepare(self, plan: Plan, files: Mapping[str, File], signer: Signer | None = None) -> None:
        def digest(*prefixes: str) -> str:
            return fingerprint({name: files[name] for name in files if name.startswith(prefixes)})

        OutputFolder(self.path / "src").publish(files)
        self.flavour = "drill/" if "drill/settings.h" in files else ""
        if signer:
            self.put("signing/root-key.sha256", signer.public_hash)
        script = rendered(
            plan,
            "build/build.ninja",
            cross=CROSS,
            jobs=len(os.sched_getaffinity(0)),
            digest=digest,
            sources_of=sources_of,
            service_sources_of=service_sources_of,
            image_files=image_files_of(plan),
            signer=signer,
            attestation_key=self.attestation_key,
            flavour=self.flavour,
            linked=self._linked,
            has_ddr_firmware=any(name.startswith("ddr-firmware/") for name in files),
        )
        script.write(self.path / "build.ninja")
        self._user_paths = {
            f"{sources_of(plan, e)}{e.sources.root}/".encode(): os.fsencode(e.folder) + b"/"
            for e in plan.enclaves
            if not e.is_binary
        }
        for each in plan.linux.programs:
            copy = f"{service_sources_of(plan, each)}{each.sources.root}/"
            self._user_paths[copy.encode()] = os.fsencode(each.folder) + b"/"
        self._enclaves = {f"/stripped/{e.slug}.elf ".encode(): e for e in plan.enclaves}
        self._steps = {f"enclave {e.name}".encode(): e for e in plan.enclaves}

    @property
    def attestation_key(self) -> str:
        return f"{self.flavour.replace('/', '-')}attestation/key"

    def link(self, name: str, target: Path) -> None:
        """Adds an input that not every system needs. This comes before `prepare`."""
        self._linked[name] = target
        (link := self.path / "inputs" / name).unlink(missing_ok=True)
        link.symlink_to(target)

    def put(self, name: str, data: bytes) -> None:
        """A file that is unchanged keeps its time, and so starts no step."""
        if not File(data).matches(path := self.path / name):
            path.parent.mkdir(exist_ok=True)
            replace_file(path, data, private=True)

    def sha256(self, path: Path) -> str:
        """Remembered, so that a build that changes nothing needn't read all of Linux."""
        status = path.stat()
        stamp = f"{status.st_size} {status.st_ctime_ns} "
        name = f"hashes/{hashlib.sha256(bytes(path)).hexdigest()}"
        with suppress(FileNotFoundError):
            if (known := (self.path / name).read_text()).startswith(stamp):
                return known.removeprefix(stamp)
        digest = file_sha256(path)
        self.put(name, f"{stamp}{digest}".encode())
        return digest

    def make(self, *targets: str) -> None:
        """Shows the tools' output as it is, but with the user's files in place of their copies."""
        self.is_consistent = False
        with supervised(
            [Path(ninja.BIN_DIR, "ninja"), *targets],
            cwd=self.path,
            env=self.inputs.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[self._lock],
            umask=0o077,  # the firmware may hold a key
        ) as child:
            assert child.stdout
            line, hint, enclave = b"", None, None
            for line in child.stdout:
                # A step's name comes before all that it has said.
                if step := re.fullmatch(rb"\[\d+/\d+\] (.*)\n", line):
                    enclave = self._steps.get(step[1])
                if enclave:
                    line = os.fsencode(with_users_paths(os.fsdecode(line), enclave))
                hint = hint or self._hint(line)
                self._show(line)
            status = child.wait()
        # The status can't tell a failed step from an interruption: ninja passes the step's own on.
        if not status or line.startswith(b"ninja: build stopped: subcommand failed"):
            self.is_consistent = True
        if status:
            message = "the build failed, as shown above; the last output is unchanged"
            raise RingmasterError(message, hint)

    def _hint(self, line: bytes) -> str | None:
        """ninja names a step that has failed, and then shows its output."""
        if line.startswith(b"FAILED: "):
            self._failed = next((e for file, e in self._enclaves.items() if file in line), None)
        enclave = self._failed
        if enclave and enclave.sources.package:
            return cargo_hint(line)
        return header_hint(line, enclave.runtime, enclave.libraries) if enclave else None

    def _show(self, line: bytes) -> None:
        if line.startswith(_NOISE):
            return
        if b".elf: warning: it can reach " in line:
            return  # the rule `call-unsupported` says so, in each build
        for copy, original in self._user_paths.items():
            # The compiler has the path that it was given, and the linker the debugging data's.
            line = line.replace(b"src/" + copy, original).replace(b"./" + copy, original)
        sys.stderr.buffer.write(line)
        sys.stderr.buffer.flush()


@contextmanager
def open_workspace(cache: Path, output: OutputFolder, inputs: Inputs) -> Iterator[Workspace]:
    """Starts afresh for a new output, other inputs, after an interruption, or after any damage."""
    path = workspace_path(cache, output.path)
    # The optional ones come and go with an enclave or a board, and their steps track them.
    folders = {name: folder for name, folder in inputs.folders.items() if name not in OPTIONAL}
    identity = File(repr(folders).encode())
    with exclusive(path) as lock:
        reusable = identity.matches(path / "identity") and is_intact(path)
        unseal(path)
        if not output.owned or not reusable:
            for entry in path.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
            (path / "output").symlink_to(output.path.resolve())
            (path / "inputs").mkdir()
            for name, folder in folders.items():
                (path / "inputs" / name).symlink_to(folder)
            identity.write(path / "identity")
            _remove_orphans(path.parent)
        workspace = Workspace(path, lock, inputs)
        try:
            yield workspace
        finally:
            if workspace.is_consistent:
                with suppress(OSError):  # with no seal, the next build starts afresh
                    seal(path, with_contents=False)


def _remove_orphans(builds: Path) -> None:
    """A workspace goes once its output has."""
    for link in builds.glob("*/output"):
        if not os.path.exists(link):  # noqa: PTH110 (Path.exists raises where it may not look)
            with suppress(OSError), exclusive(link.parent, wait=False):
                shutil.rmtree(link.parent)
