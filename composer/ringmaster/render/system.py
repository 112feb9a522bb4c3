"""All that `compose` writes."""

import os
from collections.abc import Iterator
from pathlib import Path

from ringmaster.output import File
from ringmaster.plan import EnclavePlan, Plan
from ringmaster.render.templates import render
from ringmaster.resources import DATA

# Copied to ringmaster/ in the output, so that it builds with no Ringmaster installed.
_PRODUCT = ("abi", "kas", "meta-ringmaster", "normal-world", "sdk", "secure-os")


def render_system(plan: Plan, kas_prefix: str = "") -> dict[str, File]:
    """`kas_prefix` leads from where kas resolves paths to the output folder."""

    def file(template: str, executable: bool = False, **values: object) -> File:
        return File(render(template, plan=plan, board=plan.board, **values), executable)

    config = {name: file(f"secure-os/{name}") for name in ("config.c", "images.S", "kernel.ld")}
    launchers = {
        f"ringmaster-{enclave.slug}": file("launchers/launcher.sh", True, enclave=enclave)
        for enclave in plan.proxied
    }
    layer = {
        "conf/layer.conf": file("yocto/layer.conf"),
        f"recipes-core/images/{plan.image_recipe}.bb": file("yocto/image.bb"),
        "recipes-bsp/trusted-firmware-a/trusted-firmware-a_%.bbappend": file(
            "yocto/trusted-firmware-a.bbappend"
        ),
        "recipes-ringmaster/secure-os/ringmaster-secure-os.bbappend": file(
            "yocto/secure-os.bbappend"
        ),
        **_under("recipes-ringmaster/secure-os/files/config/", config),
        **_under("recipes-ringmaster/launchers/files/", launchers),
    }
    if launchers:
        layer["recipes-ringmaster/launchers/ringmaster-launchers.bb"] = file("yocto/launchers.bb")
    files = {
        "kas.yml": file("yocto/kas.yml", kas_prefix=kas_prefix),
        "launchers/README": file("launchers/README"),
        **_under("secure-os/", config),
        **_under("launchers/", launchers),
        **_under("ringmaster/", dict(_product_files())),
    }
    for enclave in plan.enclaves:
        recipe = f"recipes-enclaves/{enclave.slug}/{enclave.recipe}.bb"
        layer[recipe] = file("yocto/enclave.bb", enclave=enclave)
        sources = {name: File(data) for name, data in enclave.sources.files.items()}
        files |= _under(sources_of(plan, enclave), sources)
    return files | _under(f"{plan.layer}/", layer)


def sources_of(plan: Plan, enclave: EnclavePlan) -> str:
    """Where the output keeps its copy of an enclave's program. Both builders compile that copy."""
    return f"{plan.layer}/recipes-enclaves/{enclave.slug}/files/sources/"


def _under(prefix: str, files: dict[str, File]) -> dict[str, File]:
    return {prefix + name: file for name, file in files.items()}


def _product_files() -> Iterator[tuple[str, File]]:
    yield "LICENSE", File((DATA / "LICENSE").read_bytes())
    for component in _PRODUCT:
        for parent, folders, names in os.walk(DATA / component):
            folders[:] = [name for name in folders if name != "build"]
            for path in (Path(parent, name) for name in names if not name.startswith(".")):
                data = path.read_bytes()
                yield path.relative_to(DATA).as_posix(), File(data, data.startswith(b"#!"))
