"""Runs `kas build` on a composed output, and finds in Yocto's deploy folder what QEMU boots."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ringmaster.backends.compose import (
    compose,
    composed_files,
    kas_prefix,
    refuse_false_clones,
    unfit_for_bitbake,
)
from ringmaster.backends.kas_file import LOWEST_PRIORITY
from ringmaster.backends.quick_image import secrets
from ringmaster.backends.quick_image.image import NO_DDR, Image, uses_qemus_vault
from ringmaster.backends.quick_image.inputs import Inputs, obtain_inputs
from ringmaster.backends.quick_image.packages import COMPILER, QEMU, QEMU_LIBRARIES
from ringmaster.backends.quick_image.u_boot import DDR_VARIABLE
from ringmaster.backends.templates import render, rendered
from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.host import cache_folder, supervised
from ringmaster.base.output import File, claim
from ringmaster.base.text import visible
from ringmaster.plan.system import Plan

# As RINGMASTER_FLAVOUR in the drill's layer.
_DRILL = "-ringmaster-drill"
_DRILL_CONFIG = "drill/kas.yml"


@dataclass(frozen=True)
class Kas:
    """It works where the user's own `kas build` would, and so finds what that has built."""

    configs: Sequence[Path] = ()
    """More kas files, to merge over the output's."""

    def build_image(self, plan: Plan, folder: Path, lock_path: Path, key: Path | None) -> Image:
        inputs = _prepared(plan, folder, lock_path)
        compose(plan, folder)
        signing = {"RINGMASTER_SIGNING_KEY": str(key.absolute())} if key else {}
        return _deployed(plan, self._build([folder / "kas.yml"], signing), inputs)

    def build_drill_image(
        self, plan: Plan, folder: Path, lock_path: Path, additions: Mapping[str, File]
    ) -> Image:
        """The product's kernel and packages, with twins of its firmware and its image."""
        inputs = _prepared(plan, folder, lock_path)
        with claim(folder) as output:
            prefix = kas_prefix(folder)
            config = render(_DRILL_CONFIG, plan=plan, prefix=prefix, priority=LOWEST_PRIORITY)
            files = {**composed_files(plan, folder), **additions, _DRILL_CONFIG: File(config)}
            output.publish(files)
            deploy = self._build([folder / "kas.yml", folder / _DRILL_CONFIG], {})
        return _deployed(plan, deploy, inputs, _DRILL)

    def _build(self, configs: Sequence[Path], variables: Mapping[str, str]) -> Path:
        """Returns the deploy folder."""
        # The drill's file comes last, so that it chooses the target.
        files = (configs[0], *self.configs, *configs[1:])
        joined = ":".join(str(path.absolute()) for path in files)
        environment = os.environ | dict(variables)
        for name in filter(environment.get, (secrets.VARIABLE, DDR_VARIABLE)):
            environment[name] = str(Path(environment[name]).absolute())
        with supervised(["kas", "build", joined], env=environment, stdout=sys.stderr) as kas:
            if kas.wait():
                raise RingmasterError("`kas build` has failed, as shown above")
        question = "bitbake-getvar --quiet --value DEPLOY_DIR_IMAGE"
        command = ["kas", "--log-level", "error", "shell", joined, "--command", question]
        with supervised(command, env=environment, stdout=subprocess.PIPE) as kas:
            answer = kas.communicate()[0].splitlines()
        if kas.returncode or not answer:
            raise RingmasterError("BitBake hasn't said where its deploy folder is")
        return Path(os.fsdecode(answer[-1]))


def deployed_image(plan: Plan, deploy: Path, lock_path: Path) -> Image:
    """What an earlier `kas build` has left in that folder, or a copy of it."""
    return _deployed(plan, deploy.resolve(), _emulator(lock_path))


def _prepared(plan: Plan, folder: Path, lock_path: Path) -> Inputs:
    """Whatever can fail here does so before the long build."""
    if not shutil.which("kas"):
        raise UsageError("cannot find kas", "pip install 'kas>=5.2'")
    if symbols := unfit_for_bitbake(folder):
        message = f"BitBake doesn't take {symbols!r} in a layer's path as text"
        raise UsageError(message, "build in a plainer path")
    refuse_false_clones()
    secrets.read_secrets(plan)
    return _emulator(lock_path)


def _emulator(lock_path: Path) -> Inputs:
    """With the compiler's addr2line, which finds the line of a fault."""
    return obtain_inputs(cache_folder(), lock_path, (COMPILER, QEMU, QEMU_LIBRARIES))


def _deployed(plan: Plan, deploy: Path, inputs: Inputs, flavour: str = "") -> Image:
    def found(*names: str) -> Path:
        for path in (deploy / name for name in names if (deploy / name).exists()):
            return path
        hint = f"Yocto writes it to build/tmp/deploy/images/{plan.board.yocto_machine}"
        raise RingmasterError(f"{deploy} has no {' or '.join(names)}", hint)

    has_card = bool(plan.boot.medium)
    suffixes = ["-drill"] if flavour else ["", "-unsigned", NO_DDR]
    root = f"{plan.image_recipe}{flavour}-{plan.board.yocto_machine}.rootfs"
    is_in_ram = plan.linux.root != "disk" and not has_card
    image = found(f"{root}.cpio.gz" if is_in_ram else f"{root}.wic")
    symbols = found(f"ringmaster-secure-os{flavour}")
    if (symbols / "config.c").read_bytes() != rendered(plan, "secure-os/config.c").read():
        message = f"{deploy} has firmware for another description, or another release"
        raise RingmasterError(message, "compose and build it again")
    return Image(
        flash=found(*(f"{plan.boot.firmware}{suffix}.bin" for suffix in suffixes)),
        kernel=found("Image"),
        initramfs=image if is_in_ram else None,
        inputs=inputs,
        symbols=symbols,
        kernel_args=plan.linux.kernel_args,
        card=image if has_card else None,
        disk=None if is_in_ram or has_card else image,
        is_kernel_in_flash=plan.boot.has_fip,
        uses_vault=uses_qemus_vault(plan),
    )


def chosen_kas(uses_kas: bool, configs: tuple[Path, ...]) -> Kas | None:
    if unfit := [path for path in configs if ":" in str(path.absolute())]:
        raise UsageError(visible(f"kas would split {unfit[0].absolute()} at its colon"), "move it")
    return Kas(configs) if uses_kas or configs else None
