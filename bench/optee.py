"""Debian's OP-TEE in place of the secure OS, under the same Linux and the same TF-A source."""

import dataclasses
import lzma
import shutil
import sys
from pathlib import Path

from compilers import MAKE, from_debian, run
from overlay import with_overlays
from ringmaster.backends.quick_image.apt import STABLE
from ringmaster.backends.quick_image.image import Image
from ringmaster.base.host import CROSS
from ringmaster.plan.board import BoardPlan

_PLATFORM = "vexpress-qemu_armv8a"
_FIP_OFFSET = 256 << 10
_PARTS = {"tos-fw": "header", "tos-fw-extra1": "pager", "tos-fw-extra2": "pageable"}
_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
exec </dev/null >/dev/console 2>&1
insmod /lib/modules/tee.ko
insmod /optee.ko
/tee-supplicant --fs-parent-path /tmp/tee &
{command}
poweroff -f
"""


def _package(name: str) -> Path:
    return from_debian(name, lambda archive, name: archive.binary(name, "arm64", STABLE))


def ta_kit() -> Path:
    return _package("optee-os-dev") / "usr/lib/optee-os-dev" / _PLATFORM


def with_optee(
    image: Image, board: BoardPlan, ta_source: Path, uuid: str, command: str, folder: Path
) -> Image:
    """The image must be of a system with `calls`. Its Linux now runs `command` alone."""
    root = folder / "root"
    shutil.rmtree(root, ignore_errors=True)
    (applications := root / "lib/optee_armtz").mkdir(parents=True)
    shutil.copy(_built_ta(image, ta_source, uuid, folder), applications)
    shutil.copy(_package("tee-supplicant") / "usr/sbin/tee-supplicant", root)
    (driver,) = image.inputs.folders["linux"].glob("lib/modules/*/kernel/drivers/tee/optee/*.xz")
    (root / "optee.ko").write_bytes(lzma.decompress(driver.read_bytes()))
    (root / "init").write_text(_INIT.format(command=command))
    (root / "init").chmod(0o755)
    flash = image.flash.with_name("optee-flash.bin")
    flash.write_bytes(_firmware(image, board, folder))
    return dataclasses.replace(with_overlays(image, root), flash=flash)


def _built_ta(image: Image, source: Path, uuid: str, folder: Path) -> Path:
    kit, output = ta_kit(), folder / "ta"
    settings = [f"TA_DEV_KIT_DIR={kit}", f"BINARY={uuid}", f"O={output}", f"CROSS_COMPILE={CROSS}"]
    settings.append(f"PYTHON3={sys.executable}")
    run([*MAKE, "-f", kit / "mk/ta_dev_kit.mk", *settings], source, image.inputs.environment)
    return output / f"{uuid}.ta"


def _firmware(image: Image, board: BoardPlan, folder: Path) -> bytes:
    source, environment = image.inputs.folders["tf-a"], image.inputs.environment
    settings = [f"PLAT={board.tfa_platform}", *board.tfa_options, "SPD=opteed"]
    settings += [f"PRELOADED_BL33_BASE={board.kernel_address:#x}", f"CROSS_COMPILE={CROSS}"]
    run([*MAKE, *settings, f"BUILD_BASE={folder}/tf-a", "bl1", "bl2", "bl31"], source, environment)
    stages = folder / "tf-a" / board.tfa_platform / "release"
    optee = _package("optee-os") / "usr/lib/optee" / _PLATFORM
    parts = [f"--{option}={optee}/tee-{name}_v2.bin" for option, name in _PARTS.items()]
    parts += ["--tb-fw=bl2.bin", "--soc-fw=bl31.bin"]
    run(["fiptool", "create", *parts, "fip.bin"], stages, environment)
    first = (stages / "bl1.bin").read_bytes().ljust(_FIP_OFFSET, b"\0")
    return first + (stages / "fip.bin").read_bytes()
