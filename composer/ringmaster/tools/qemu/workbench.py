"""What `run` can add to the quick image for development: a shell, a disk and forwarded ports.

They come in an archive of their own, so the image that `build` has written has none of them.
"""

import json
import lzma
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ringmaster.backends.quick_image.image import Image
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.packages import DISK_TOOLS
from ringmaster.backends.quick_image.unpacking import LIBRARY_FOLDERS
from ringmaster.backends.templates import render
from ringmaster.base.diagnostics import has_errors
from ringmaster.base.errors import Rejected, RingmasterError, UsageError
from ringmaster.base.host import cache_folder
from ringmaster.base.output import File, file_sha256
from ringmaster.base.resources import DATA
from ringmaster.base.text import visible
from ringmaster.checks import linked
from ringmaster.plan.system import Plan
from ringmaster.tools.qemu.flash import kept_vault
from ringmaster.tools.qemu.keyboard import SHELL_ENDED, SHELL_READY
from ringmaster.tools.qemu.nics import Forward, hub_options, own_host
from ringmaster.tools.qemu.wires import has_pci

_DISK_SIZE = "1G"  # the file is sparse
_HOST, _GUEST = "10.0.2.2", "10.0.2.15"


@dataclass(frozen=True)
class Workbench:
    has_shell: bool = False
    state: Path | None = None
    forwards: Sequence[Forward] = ()

    def __bool__(self) -> bool:
        return bool(self.has_shell or self.state or self.forwards)

    def check(self, plan: Plan) -> None:
        if (self.state or self.forwards) and not (plan.board.is_virtual and has_pci(plan)):
            hint = "use one of the `qemu-virt` boards, and leave `pcie` to Linux"
            raise UsageError("--state and --forward add PCI cards, and this Linux has no PCI", hint)

    @contextmanager
    def added_to(self, plan: Plan, image: Image, lock: Path) -> Iterator[tuple[Image, list[str]]]:
        """Yields the image to boot, and QEMU's options."""
        assert image.initramfs
        with tempfile.TemporaryDirectory(prefix="ringmaster-") as name, ExitStack() as stack:
            options = [*self._network_options(stack), *self._disk_options(lock)]
            folder = Path(name)
            for part in (image.flash, image.kernel):
                (folder / part.name).symlink_to(part.absolute())
            initramfs = folder / image.initramfs.name
            initramfs.write_bytes(
                image.initramfs.read_bytes() + self._archive(image, folder / "root")
            )
            if has_errors(
                found := list(linked.linux_images_are_apart(plan, image.kernel, initramfs))
            ):
                raise Rejected(found)
            yield replace(image, flash=folder / image.flash.name, initramfs=initramfs), options

    def _archive(self, image: Image, root: Path) -> bytes:
        wanted = ["virtio_blk", "crc32c_generic", "ext4"] if self.state else []
        modules = dict(
            kernel_modules(
                image.inputs.folders["linux"], wanted + ["virtio_net"] * bool(self.forwards)
            )
        )
        values = {
            "modules": list(modules),
            "address": _GUEST,
            "ready": SHELL_READY,
            "ended": SHELL_ENDED,
        }
        files = {f"lib/modules/{name}.ko": File(data) for name, data in modules.items()}
        # init runs these in the order of their names, around the launchers.
        for script, is_early in (("0-run", True), ("zz-run", False)):
            text = render("run/init.sh", bench=self, is_early=is_early, **values)
            files[f"etc/init.d/{script}"] = File(text, executable=True)
        for name, file in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            file.write(root / name)
        for path in (root, *root.rglob("*")):
            path.chmod(0o755)
        command = ["sh", str(DATA / "normal-world/initramfs/archive"), str(root)]
        return subprocess.check_output(command, env=image.inputs.environment)

    def _network_options(self, stack: ExitStack) -> list[str]:
        if not self.forwards:
            return []
        host = own_host(stack, _HOST, dict.fromkeys(self.forwards, _GUEST))
        card = "virtio-net-pci,netdev=forwards,romfile="
        return [*hub_options(0, "forwards", host), "-device", card]

    def _disk_options(self, lock: Path) -> list[str]:
        if not self.state:
            return []
        if not (disk := self.state.absolute() / "disk.img").exists():
            _make_disk(disk, lock)
        node = json.dumps({"driver": "file", "node-name": "state", "filename": str(disk)})
        return ["-blockdev", node, "-device", "virtio-blk-pci,drive=state"]


def with_state(plan: Plan, image: Image, state: Path) -> Image:
    """The device's vault and, for Yocto's image, its whole disk."""
    if not plan.board.is_virtual:
        raise UsageError("--state needs one of the `qemu-virt` boards")
    assert plan.board.vault
    vault = kept_vault(state, plan.board.vault) if image.uses_vault else None
    return replace(image, kept_vault=vault, kept_disk=image.disk and _copy_of(image.disk, state))


def _copy_of(disk: Path, state: Path) -> Path:
    copy = state.absolute() / f"yocto-{file_sha256(disk)[:16]}.wic"
    if not copy.exists():
        if other := next(state.glob("yocto-*.wic"), None):
            message = visible(f"{other} is the disk of another image")
            raise UsageError(message, "boot that image, or give --state a new folder")
        state.mkdir(parents=True, exist_ok=True)
        Path(shutil.copyfile(disk, copy.with_suffix(".part"))).rename(copy)
    return copy


def _make_disk(disk: Path, lock: Path) -> None:
    tools = obtain_inputs(cache_folder(), lock, (DISK_TOOLS,)).folders[DISK_TOOLS]
    settings = {"LD_LIBRARY_PATH": ":".join(str(tools / each) for each in LIBRARY_FOLDERS)}
    settings["MKE2FS_CONFIG"] = str(tools / "etc/mke2fs.conf")
    disk.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=disk.parent) as folder:
        # Linux would otherwise fill in the tables, in emulated time.
        options = [
            "-q",
            "-t",
            "ext4",
            "-E",
            "lazy_itable_init=0,lazy_journal_init=0,root_owner=0:0",
        ]
        command = [
            str(tools / "sbin/mke2fs"),
            *options,
            str(new := Path(folder, disk.name)),
            _DISK_SIZE,
        ]
        if (
            result := subprocess.run(command, env=settings, capture_output=True, text=True)
        ).returncode:
            raise RingmasterError(visible(f"cannot make {disk}: {result.stderr.strip()}"))
        new.rename(disk)


def kernel_modules(linux: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each comes after those that it depends on. One that is built in has no file."""
    for name in names:
        for path in linux.glob(f"**/modules/*/kernel/**/{re.sub('[-_]', '[-_]', name)}.ko.xz"):
            data = lzma.decompress(path.read_bytes())
            needed = re.findall(rb"\0depends=([^\0]+)", data)
            yield from kernel_modules(
                linux, (each for found in needed for each in found.decode().split(","))
            )
            yield name, data
