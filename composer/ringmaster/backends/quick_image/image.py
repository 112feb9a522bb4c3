"""From a plan to a bootable image."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ringmaster.backends.compose import IMAGE, composed_files
from ringmaster.backends.quick_image import provenance
from ringmaster.backends.quick_image.attestation import (
    THROWAWAY,
    AttestationKey,
    install_key,
    read_key,
)
from ringmaster.backends.quick_image.dependencies import DEPENDENCIES, all_dependencies, inputs_of
from ringmaster.backends.quick_image.inputs import OPTIONAL, Inputs, obtain_inputs
from ringmaster.backends.quick_image.rust import crates_for
from ringmaster.backends.quick_image.secrets import read_secrets
from ringmaster.backends.quick_image.signing import Signer
from ringmaster.backends.quick_image.u_boot import DDR_VARIABLE, built_u_boot, read_ddr_firmware
from ringmaster.backends.quick_image.workspace import Workspace, open_workspace
from ringmaster.base.diagnostics import Diagnostic, has_errors
from ringmaster.base.errors import Rejected, RingmasterError, UsageError
from ringmaster.base.host import cache_folder, progress
from ringmaster.base.output import File, OutputFolder, claim
from ringmaster.base.text import listed
from ringmaster.checks import linked
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan

NO_DDR = "-no-ddr"
"""In the name of firmware whose SPL can't start a real board's RAM."""


@dataclass(frozen=True)
class Image:
    flash: Path
    """The firmware, whether or not a flash holds it."""
    kernel: Path
    initramfs: Path | None
    inputs: Inputs
    symbols: Path
    """The folder with secure-os.elf and enclaves/."""
    kernel_args: tuple[str, ...] = ()
    card: Path | None = None
    disk: Path | None = None
    """For QEMU, with Linux's root file system on its first partition."""
    is_kernel_in_flash: bool = False
    uses_vault: bool = False
    """Whether QEMU must give it one."""
    kept_vault: Path | None = None
    kept_disk: Path | None = None
    """These two are written to, and outlast the run."""


def uses_qemus_vault(plan: Plan) -> bool:
    return plan.board.is_virtual and plan.declares("vault")


def build_image(
    plan: Plan,
    folder: Path,
    lock_path: Path,
    key: Path | None = None,
    attestation_key: AttestationKey = None,
) -> Image:
    if plan.declares("attestation") and attestation_key == THROWAWAY:
        progress("note: statements are signed with a throwaway key; --state keeps a device's own")
    return _build(plan, folder, lock_path, _signer(plan, key), {}, attestation_key)


def build_program(
    plan: Plan, enclave: EnclavePlan, folder: Path, lock_path: Path
) -> tuple[bytes, bytes]:
    """One enclave's program, without the image: stripped, and with its symbols."""
    _refuse(linked.programs_have_sources([enclave]))
    with claim(folder) as output:
        files = composed_files(plan, folder)
        with _prepared(plan, output, lock_path, files, None) as workspace:
            _compile_enclaves(plan, workspace, [enclave])
            output.publish(files)
            stripped = _parts(plan, workspace)[f"enclaves/{enclave.name}"].read_bytes()
            return stripped, (workspace.path / f"enclaves/{enclave.slug}.elf").read_bytes()


def build_drill_image(
    plan: Plan, folder: Path, lock_path: Path, additions: Mapping[str, File]
) -> Image:
    """It lets Linux halt the enclaves, so it is never signed, and has no manifest."""
    return _build(plan, folder, lock_path, None, additions, THROWAWAY)


@contextmanager
def _prepared(
    plan: Plan,
    output: OutputFolder,
    lock_path: Path,
    files: Mapping[str, File],
    signer: Signer | None,
) -> Iterator[Workspace]:
    cache = cache_folder()
    inputs = obtain_inputs(cache, lock_path, inputs_of(plan))
    with open_workspace(cache, output, inputs) as workspace:
        for name in (name for name in OPTIONAL if name in inputs.folders):
            workspace.link(name, inputs.folders[name])
        # They stay out of the sysroot, so that only those who ask for one can see it.
        for name in all_dependencies(plan):
            workspace.link(f"{name}-build", DEPENDENCIES[name].folder(cache, inputs))
        for each in (each for each in plan.enclaves if each.sources.package):
            workspace.link(f"crates-of-{each.slug}", crates_for(each, cache, inputs))
        if plan.boot.u_boot:
            workspace.link("u-boot-build", built_u_boot(plan.boot.u_boot, cache, inputs))
        workspace.prepare(plan, files, signer)
        yield workspace


def _build(
    plan: Plan,
    folder: Path,
    lock_path: Path,
    signer: Signer | None,
    additions: Mapping[str, File],
    attestation_key: AttestationKey,
) -> Image:
    attests = plan.declares("attestation")
    private = read_key(attestation_key) if attests else None
    _refuse(linked.programs_have_sources(plan.enclaves))
    secrets = read_secrets(plan)
    ddr = read_ddr_firmware(plan.boot.u_boot) if plan.boot.u_boot else {}
    suffix = NO_DDR if plan.boot.u_boot and not ddr else ""
    if suffix:
        progress(f"note: without {DDR_VARIABLE}, the image boots only in QEMU")
    if keys := plan.linux.yocto_only:
        progress(f"note: the quick image has busybox alone; only Yocto's follows {listed(keys)}")
    with claim(folder) as output:
        files = composed_files(plan, folder) | dict(additions)
        ddr_files = {f"ddr-firmware/{name}": File(data) for name, data in ddr.items()}
        with _prepared(plan, output, lock_path, files | ddr_files, signer) as workspace:
            for name, value in secrets.items():
                workspace.put(f"secrets/{name}", value)
            public = install_key(workspace, private) if attests else None
            _compile(plan, workspace, signer)
            files |= _image_files(plan, workspace, suffix, bool(public or secrets))
            if not additions:
                files |= _records(plan, workspace, files, signer, public)
            output.publish(files)
    image = folder / IMAGE
    firmware, kernel = image / f"{plan.boot.firmware}{suffix}.bin", image / "Image"
    card = image / _with_suffix(plan.boot.medium.file, suffix) if plan.boot.medium else None
    parts = firmware, kernel, image / "initramfs.cpio", workspace.inputs, image
    return Image(*parts, plan.linux.kernel_args, card, uses_vault=uses_qemus_vault(plan))


def _signer(plan: Plan, key: Path | None) -> Signer | None:
    if key and not plan.boot.has_fip:
        hint = "leave out --signing-key, and unset RINGMASTER_SIGNING_KEY"
        raise UsageError(f"{plan.board.name} can't check a signature as it boots", hint)
    if key:
        return Signer(key)
    if plan.is_signed:
        hint = "give --signing-key, or set RINGMASTER_SIGNING_KEY"
        raise UsageError("the description says `signed: true`, and there is no key", hint)
    return None


def _compile_enclaves(plan: Plan, workspace: Workspace, enclaves: Sequence[EnclavePlan]) -> None:
    workspace.make(*(f"enclaves/stripped/{each.slug}.elf" for each in enclaves))
    parts = _parts(plan, workspace)
    found: list[Diagnostic] = []
    for each in (each for each in enclaves if not each.is_binary):
        graphs = sorted(workspace.path.glob(f"enclaves/{each.slug}.elf-*.ci"))
        found += linked.program_can_be_loaded(each, parts[f"enclaves/{each.name}"], graphs)
    _refuse(found)


def _compile(plan: Plan, workspace: Workspace, signer: Signer | None) -> None:
    work, parts = workspace.path, _parts(plan, workspace)
    # First, so that a user's mistake shows before the long steps.
    if plan.enclaves:
        _compile_enclaves(plan, workspace, plan.enclaves)
    if plan.linux.programs:
        workspace.make("all-services")
    if not parts["bl31"].exists():
        # ninja names a step only once it has ended.
        progress("building Trusted Firmware-A and the Linux side, which is done once")
    if signer:
        workspace.make("all-to-sign")
        _sign(plan, workspace, parts, signer)
    try:
        workspace.make()
    finally:
        _refuse(linked.firmware_fits(plan, work))
    initramfs = work / f"{workspace.flavour}initramfs.cpio"
    _refuse(linked.linux_images_are_apart(plan, workspace.inputs.kernel, initramfs))


def _sign(plan: Plan, workspace: Workspace, parts: Mapping[str, Path], signer: Signer) -> None:
    bl1, bl2, bl31, bl32 = (parts[n].read_bytes() for n in ("bl1", "bl2", "bl31", "secure-os"))
    if signer.public_hash not in bl1 or signer.public_hash not in bl2:
        raise RingmasterError(
            f"TF-A's port `{plan.board.tfa_platform}` didn't take the key as its root",
            "the port must read ROTPK_HASH, and the board's options must not set it",
        )
    for name, certificate in signer.certificates(bl2, bl31, bl32).items():
        workspace.put(f"signing/{name}", certificate)


def _parts(plan: Plan, workspace: Workspace) -> dict[str, Path]:
    """The programs in the image, as they are loaded."""
    work, inputs = workspace.path, workspace.inputs
    firmware = work / f"tf-a/{plan.board.tfa_platform}/release"
    boot = {stage: firmware / f"{stage}.bin" for stage in ("bl1", "bl2") if plan.boot.has_fip}
    if plan.boot.medium:
        boot |= {name: work / path for name, path in plan.boot.medium.parts.items()}
    return {
        **boot,
        "bl31": firmware / "bl31.bin",
        "secure-os": work / f"{workspace.flavour}secure-os/bl32.bin",
        **{f"enclaves/{e.name}": work / f"enclaves/stripped/{e.slug}.elf" for e in plan.enclaves},
        **{f"services/{e.name}": work / f"services/{e.slug}.elf" for e in plan.linux.programs},
        "linux": inputs.kernel,
        "module": work / "module/normal-world/module/ringmaster.ko",
        "proxy": work / "proxy/ringmaster-proxy",
        **{name: work / f"service-tools/ringmaster-{name}" for name in plan.linux.service_tools},
        "busybox": inputs.folders["busybox"] / "usr/bin/busybox",
    }


def _with_suffix(name: str, suffix: str) -> str:
    return name.replace(".", f"{suffix}.")


def _image_files(plan: Plan, workspace: Workspace, suffix: str, has_key: bool) -> dict[str, File]:
    work, medium = workspace.path, plan.boot.medium
    names = [f"{plan.boot.firmware}.bin", *([medium.file] if medium else [])]
    with_firmware = {_with_suffix(name, suffix): work / name for name in names}
    built = {
        **with_firmware,
        "Image": workspace.inputs.kernel,
        "initramfs.cpio": work / f"{workspace.flavour}initramfs.cpio",
        "secure-os.elf": work / f"{workspace.flavour}secure-os/secure-os.elf",
        **{f"enclaves/{e.slug}.elf": work / f"enclaves/{e.slug}.elf" for e in plan.enclaves},
    }
    private = (*with_firmware, "secure-os.elf") if has_key else ()
    return {f"{IMAGE}/{name}": File(path, private=name in private) for name, path in built.items()}


def _records(
    plan: Plan,
    workspace: Workspace,
    files: Mapping[str, File],
    signer: Signer | None,
    attestation_key: str | None,
) -> dict[str, File]:
    def digest(content: bytes | Path) -> str:
        if isinstance(content, Path):
            return workspace.sha256(content)
        return hashlib.sha256(content).hexdigest()

    parts = {name: digest(path) for name, path in _parts(plan, workspace).items()}
    parts |= {f"files{path}": digest(file.content) for path, file in plan.linux.files.items()}
    # kas.yml alone depends on where the output is, and has no part in this image.
    listing = {name: digest(file.content) for name, file in files.items() if name != "kas.yml"}
    pins, key_hash = workspace.inputs.pins, signer.public_hash if signer else None
    record = provenance.manifest(plan, listing, parts, pins, key_hash, attestation_key)
    return {
        f"{IMAGE}/manifest.json": File(provenance.as_bytes(record)),
        f"{IMAGE}/sbom.cdx.json": File(provenance.as_bytes(provenance.bill_of_materials(record))),
    }


def _refuse(diagnostics: Iterable[Diagnostic]) -> None:
    found = list(diagnostics)
    if has_errors(found):
        raise Rejected(found)
    for warning in found:
        progress(warning.as_text() + "\n")
