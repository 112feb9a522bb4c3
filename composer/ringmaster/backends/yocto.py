"""The system's own Yocto layer."""

import json
from collections.abc import Iterator
from functools import partial

from ringmaster.backends.kas_file import output_layers
from ringmaster.backends.templates import rendered
from ringmaster.base.output import File, fingerprint, under
from ringmaster.plan.board import virtio_card
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.services import ServiceProgram
from ringmaster.plan.system import Plan
from ringmaster.platform.libraries import LIBRARIES


def layer_files(plan: Plan, config: dict[str, File], launchers: dict[str, File]) -> dict[str, File]:
    firmware = "recipes-bsp/trusted-firmware-a/trusted-firmware-a_%.bbappend"
    templates = {
        "README.md": "yocto/README.md",
        "SECURITY.md": "yocto/SECURITY.md",
        "conf/layer.conf": "yocto/layer.conf",
        f"recipes-core/images/{plan.image_recipe}.bb": "yocto/image.bb",
        firmware: "yocto/trusted-firmware-a.bbappend",
        "recipes-ringmaster/secure-os/ringmaster-secure-os.bbappend": "yocto/secure-os.bbappend",
        **plan.boot.layer_files,
    }
    if plan.board.is_virtual:
        templates["conf/machine/include/ringmaster-qemu.inc"] = "yocto/qemu.inc"
    if launchers:
        templates["recipes-ringmaster/launchers/ringmaster-launchers.bb"] = "yocto/launchers.bb"
    if plan.delivered:
        templates["recipes-ringmaster/programs/ringmaster-programs.bb"] = "yocto/programs.bb"
    shared = partial(
        rendered,
        layers=output_layers(plan),
        files_digest=fingerprint(plan.linux.files),
        card=virtio_card(plan.board.nics[0], "net0") if plan.board.nics else (),
        started_with=sorted(_packages_for_launchers(plan)),
    )
    layer = {name: shared(plan, template) for name, template in templates.items()}
    for enclave in (each for each in plan.enclaves if not each.recipe_is_users):
        copy, libraries = sources_of(plan, enclave), [LIBRARIES[e] for e in enclave.libraries]
        needs = [f"ringmaster-{name}" for name in enclave.dependencies]
        needs += [each.yocto_recipe or f"ringmaster-{each.name}" for each in libraries]
        headers = [each.yocto_headers for each in libraries if each.yocto_headers]
        values = {"enclave": enclave, "copy": copy, "needs": needs, "headers": headers}
        recipe = rendered(plan, "yocto/enclave.bb", False, **values)
        layer[f"recipes-enclaves/{enclave.slug}/{enclave.recipe}.bb"] = recipe
    for program in plan.linux.programs:
        recipe = rendered(plan, "yocto/service.bb", program=program)
        layer[f"recipes-services/{program.slug}/{program.recipe}.bb"] = recipe
    layer |= under("recipes-ringmaster/secure-os/files/config/", config)
    layer["recipes-ringmaster/secure-os/files/manifest.json"] = _manifest_to_fill(plan)
    return layer | under("recipes-ringmaster/launchers/files/", launchers)


def _manifest_to_fill(plan: Plan) -> File:
    """The secure OS's recipe puts each part's hash in place of its file."""
    parts = {f"enclaves/{each.name}": f"images/{each.slug}.elf" for each in plan.enclaves}
    record = {"format": 1, "name": plan.name, "variant": plan.variant, "board": plan.board.name}
    record |= {**plan.manifest_fields, "parts": parts | {"secure-os": "bl32.bin"}}
    return File(json.dumps(record, indent=2).encode() + b"\n")


def _packages_for_launchers(plan: Plan) -> Iterator[str]:
    if plan.delivered:
        yield "ringmaster-programs"
    yield from (each.recipe for each in plan.linux.programs)
    yield from (f"ringmaster-service-tools-{name}" for name in plan.linux.service_tools)


def image_files_of(plan: Plan) -> str:
    """Where the output keeps `linux.files`, laid out as in the image."""
    return f"{plan.layer}/recipes-core/images/files/root/"


def sources_of(plan: Plan, enclave: EnclavePlan) -> str:
    """Where the output keeps its copy of an enclave's program. Both builders compile that copy."""
    return f"{plan.layer}/recipes-enclaves/{enclave.slug}/files/sources/"


def service_sources_of(plan: Plan, program: ServiceProgram) -> str:
    return f"{plan.layer}/recipes-services/{program.slug}/files/sources/"
