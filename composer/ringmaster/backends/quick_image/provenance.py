"""What an image is made of: its manifest, and its software bill of materials in CycloneDX 1.6.

Neither holds a time or a path of the host, so that equal builds have equal ones.
"""

import hashlib
import importlib.metadata
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple
from urllib.parse import quote

from ringmaster.backends.quick_image.dependencies import (
    dependencies_of,
    inputs_for,
    service_dependencies,
)
from ringmaster.backends.quick_image.lock import Pin
from ringmaster.backends.quick_image.packages import GLIBC, RUST, TEEC
from ringmaster.plan.system import Plan

Json = dict[str, Any]


class _Upstream(NamedTuple):
    kind: str
    licence: str
    product: str
    """Vendor and product in the CPE dictionary, by which scanners find CVEs."""


_GLIBC, _LIBGCC = "libc6-dev-arm64-cross", "libgcc-12-dev-arm64-cross"
_SHIPPED = {
    "tf-a": _Upstream("firmware", "BSD-3-Clause", "o:arm:trusted_firmware-a"),
    "mbedtls": _Upstream("library", "Apache-2.0 OR GPL-2.0-or-later", "a:arm:mbed_tls"),
    "linux": _Upstream("operating-system", "GPL-2.0-only", "o:linux:linux_kernel"),
    "busybox": _Upstream("application", "GPL-2.0-only", "a:busybox:busybox"),
    "raspi-firmware": _Upstream("firmware", "LicenseRef-Broadcom-RPi", ""),
    "u-boot": _Upstream("firmware", "GPL-2.0-or-later", "a:denx:u-boot"),
    "liburing": _Upstream("library", "MIT OR LGPL-2.1-only", ""),
    "libseccomp": _Upstream("library", "LGPL-2.1-only", "a:libseccomp_project:libseccomp"),
    "musl": _Upstream("library", "MIT", "a:musl-libc:musl"),
    "libcxx": _Upstream("library", "Apache-2.0 WITH LLVM-exception", "a:llvm:llvm"),
    "lwip": _Upstream("library", "BSD-3-Clause", "a:lwip_project:lwip"),
    "eigen": _Upstream("library", "MPL-2.0", ""),
    RUST: _Upstream("library", "MIT OR Apache-2.0", "a:rust-lang:rust"),
    TEEC: _Upstream("library", "BSD-2-Clause", ""),
    GLIBC: _Upstream("library", "LGPL-2.1-or-later", "a:gnu:glibc"),
    _GLIBC: _Upstream("library", "LGPL-2.1-or-later", "a:gnu:glibc"),
    _LIBGCC: _Upstream("library", "GPL-3.0-or-later WITH GCC-exception-3.1", ""),
}
# The tools that leave their mark: the compiler and libgcc, the linker, the proxy's glibc.
_TOOL_PACKAGES = (
    *("gcc-12-aarch64-linux-gnu", "binutils-aarch64-linux-gnu", "arm-trusted-firmware-tools"),
    *("libarchive-tools", _LIBGCC, _GLIBC),
)
# Each of our parts, with its kind and what is linked into it.
_OWN_PARTS = {
    "bl1": ("firmware", ("tf-a", "mbedtls")),
    "bl2": ("firmware", ("tf-a", "mbedtls")),
    "bl31": ("firmware", ("tf-a",)),
    "secure-os": ("operating-system", ("mbedtls",)),
    "module": ("device-driver", ("linux",)),
    "proxy": ("application", ("liburing", "libseccomp", _GLIBC, _LIBGCC)),
    "sandbox": ("application", ("libseccomp", _GLIBC, _LIBGCC)),
    "guard": ("application", (_GLIBC, _LIBGCC)),
}


def manifest(
    plan: Plan,
    files: Mapping[str, str],
    parts: Mapping[str, str],
    pins: Mapping[str, tuple[Pin, ...]],
    key_hash: bytes | None,
    attestation_key: str | None = None,
) -> Json:
    """`files` are those of the output, and `parts` are inside them. Each has its SHA-256."""
    versions = {pin.package: pin.version for each in pins.values() for pin in each}
    return {
        "format": 1,
        "name": plan.name,
        "variant": plan.variant,
        "board": plan.board.name,
        "ringmaster": importlib.metadata.version("ringmaster"),
        "signing_key_sha256": key_hash.hex() if key_hash else None,
        "attestation_key": attestation_key,
        "kernel_args": list(plan.linux.kernel_args),
        "enclaves": {
            each.name: {
                "runtime": each.runtime.name,
                "from": "binary" if each.is_binary else "source",
                "libraries": list(each.libraries),
                "crates": [asdict(crate) for crate in each.sources.used_crates],
                "inputs": inputs_for(dependencies_of([each])),
            }
            for each in plan.enclaves
        },
        "services": {
            each.name: {
                "libraries": list(each.libraries),
                "inputs": inputs_for(service_dependencies([each])),
            }
            for each in plan.linux.programs
        },
        **plan.manifest_fields,
        "parts": dict(sorted(parts.items())),
        "files": dict(sorted(files.items())),
        "inputs": {name: [pin.model_dump() for pin in pins[name]] for name in sorted(pins)},
        "host_packages": {name: versions.get(name) for name in sorted(_TOOL_PACKAGES)},
    }


def bill_of_materials(record: Json) -> Json:
    """The same facts as the manifest's, in the standard's form."""
    upstream = {each["bom-ref"]: each for each in _upstream_components(record)}
    parts = [_part(name, digest, record["ringmaster"]) for name, digest in record["parts"].items()]
    system = {"type": "device", "bom-ref": "system", "name": record["name"]}
    needs = {name: [each for each in _linked(name) if each in upstream] for name in record["parts"]}
    for name, enclave in record["enclaves"].items():
        if enclave["from"] == "binary":
            needs[f"enclaves/{name}"] = []  # only whoever linked it knows
        else:
            needs[f"enclaves/{name}"] += [each for each in enclave["inputs"] if each in _SHIPPED]
            crates = {each["bom-ref"]: each for each in map(_crate, enclave["crates"])}
            needs[f"enclaves/{name}"] += crates
            upstream |= crates
    for name, service in record["services"].items():
        needs[f"services/{name}"] += service["inputs"]
    if not record["signing_key_sha256"]:
        needs |= {stage: ["tf-a"] for stage in ("bl1", "bl2") if stage in needs}
    needs["secure-os"] += (f"part:{name}" for name in needs if name.startswith("enclaves/"))
    versions = {"ringmaster": record["ringmaster"], **record["host_packages"]}
    tools = [
        {"type": "application", "name": name, "version": version}
        for name, version in versions.items()
        if name not in upstream
    ]
    identity = hashlib.sha256(as_bytes(record)).hexdigest()
    return {
        "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_URL, f"urn:sha256:{identity}").urn,
        "version": 1,
        "metadata": {
            "lifecycles": [{"phase": "build"}],
            "tools": {"components": tools},
            "component": system | {"description": f"{record['variant']}, for {record['board']}"},
        },
        "components": [*parts, *upstream.values()],
        "dependencies": [
            {"ref": "system", "dependsOn": [each["bom-ref"] for each in parts]},
            *({"ref": f"part:{name}", "dependsOn": each} for name, each in needs.items()),
            *({"ref": name, "dependsOn": []} for name in upstream),
        ],
    }


def as_bytes(record: Json) -> bytes:
    return json.dumps(record, indent=2).encode() + b"\n"


def _linked(part: str) -> tuple[str, ...]:
    if part in _OWN_PARTS:
        return _OWN_PARTS[part][1]
    source = part.partition("/")[0]
    # Even a dynamic program has the compiler's C library's start-up code.
    return {"enclaves": (_LIBGCC,), "services": (_GLIBC, _LIBGCC)}.get(source, (source,))


def _part(name: str, digest: str, release: str) -> Json:
    kind = "application" if name.startswith(("enclaves/", "services/")) else "file"
    part = {"type": kind, "bom-ref": f"part:{name}", "name": name, "hashes": _sha256(digest)}
    if name in _OWN_PARTS:
        part["type"] = _OWN_PARTS[name][0]
    if name in _OWN_PARTS and "tf-a" not in _linked(name):
        licence = "MIT OR GPL-2.0-only" if name == "module" else "MIT"
        part |= {"group": "ringmaster", "version": release, "licenses": [{"expression": licence}]}
    return part


def _upstream_components(record: Json) -> Iterator[Json]:
    packages = {pin["package"]: pin for pins in record["inputs"].values() for pin in pins}
    packages |= {name: pins[0] for name, pins in record["inputs"].items()}
    for name in (name for name in _SHIPPED if name in packages):
        pin, (kind, licence, product) = packages[name], _SHIPPED[name]
        version, release = pin["version"], re.match(r"(?:\d+:)?([\d.]*\d)", pin["version"])
        component = {
            "type": kind,
            "bom-ref": name,
            "supplier": {"name": "Debian"},
            "name": pin["package"],
            "version": version,
            "licenses": [{"expression": licence}],
            "purl": f"pkg:deb/debian/{quote(pin['package'])}@{quote(version, ':~')}"
            f"?arch={pin['architecture']}",
        }
        if product and release:
            component["cpe"] = f"cpe:2.3:{product}:{release[1]}:*:*:*:*:*:*:*"
        component["hashes"] = _sha256(pin["sha256"])
        yield component


def _crate(crate: Json) -> Json:
    name, version = crate["name"], crate["version"]
    purl = f"pkg:cargo/{name}@{quote(version)}"
    identity = {"bom-ref": purl, "name": name, "version": version, "purl": purl}
    return {"type": "library", **identity, "hashes": _sha256(crate["sha256"])}


def _sha256(digest: str) -> list[Json]:
    return [{"alg": "SHA-256", "content": digest}]
