"""From a plan to a bootable image."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ringmaster.build.host import BUILD_TOOLS, cache_folder, progress, require
from ringmaster.build.inputs import Inputs, obtain_inputs
from ringmaster.build.workspace import open_workspace
from ringmaster.compose import IMAGE, composed_files
from ringmaster.diagnostics import Diagnostic
from ringmaster.errors import Rejected
from ringmaster.output import File, claim
from ringmaster.plan import Plan
from ringmaster.rules import linked


@dataclass(frozen=True)
class Image:
    flash: Path
    kernel: Path
    initramfs: Path
    inputs: Inputs


def build_image(plan: Plan, folder: Path, lock_path: Path) -> Image:
    require(BUILD_TOOLS)
    cache, project = cache_folder(), plan.project
    with claim(folder) as output:
        files = composed_files(plan, folder)
        inputs = obtain_inputs(cache, lock_path)
        with open_workspace(cache, output, inputs) as workspace:
            work = workspace.path
            workspace.prepare(plan, files)
            # First, so that a user's mistake shows before the long steps.
            workspace.make("all-enclaves")
            _refuse(
                fault
                for each in plan.enclaves
                for fault in linked.program_can_be_loaded(
                    project, each.name, work / f"enclaves/stripped/{each.slug}.elf"
                )
            )
            bl1 = work / f"tf-a/{plan.board.firmware.platform}/release/bl1.bin"
            if not bl1.exists():
                # ninja names a step only once it has ended.
                progress("building Trusted Firmware-A and the Linux side, which is done once")
            workspace.make()
            _refuse(linked.firmware_fits_the_flash(project, bl1, work / "flash.bin"))
            _refuse(linked.linux_images_are_apart(project, inputs.kernel, work / "initramfs.cpio"))
            built = {
                "flash.bin": work / "flash.bin",
                "Image": inputs.kernel,
                "initramfs.cpio": work / "initramfs.cpio",
                "secure-os.elf": work / "secure-os/secure-os.elf",
                **{
                    f"enclaves/{e.slug}.elf": work / f"enclaves/{e.slug}.elf" for e in plan.enclaves
                },
            }
            output.publish(files | {f"{IMAGE}/{name}": File(path) for name, path in built.items()})
    image = folder / IMAGE
    return Image(image / "flash.bin", image / "Image", image / "initramfs.cpio", inputs)


def _refuse(faults: Iterable[Diagnostic]) -> None:
    if found := list(faults):
        raise Rejected(found)
