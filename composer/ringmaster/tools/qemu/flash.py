"""QEMU's secure flash, as a copy of the firmware around a vault that is a file of its own."""

import json
import os
import shutil
from pathlib import Path

from ringmaster.base.addresses import AddressRange
from ringmaster.base.errors import UsageError
from ringmaster.base.text import visible
from ringmaster.features.vault.checks import QEMUS_FLASH_SIZE
from ringmaster.tools.enrolment import VAULT_FILE, enrol

_BLOCK = 512


def kept_vault(state: Path, place: AddressRange) -> Path:
    """A folder that has none is a new device."""
    if not (vault := state.absolute() / VAULT_FILE).exists():
        enrol(state, place.size)
    if vault.stat().st_size != place.size:
        message = visible(f"{vault} is cut short, or is for another board")
        raise UsageError(message, "restore it, or give --state a new folder")
    return vault


def flash_options(firmware: Path, vault: Path, place: AddressRange, scratch: Path) -> list[str]:
    """A VMDK descriptor joins the files, so each write to the vault goes straight to its own."""
    os.truncate(shutil.copy(firmware, scratch / "firmware"), QEMUS_FLASH_SIZE)
    (scratch / "vault").symlink_to(vault)
    extents = [("firmware", place.base), ("vault", place.size)]
    if rest := QEMUS_FLASH_SIZE - place.end:
        os.truncate(shutil.copy(os.devnull, scratch / "rest"), rest)
        extents.append(("rest", rest))
    lines = ["# Disk DescriptorFile", "version=1", "CID=0", "parentCID=ffffffff"]
    lines.append('createType="twoGbMaxExtentFlat"')
    lines += (f'RW {size // _BLOCK} FLAT "{name}" 0' for name, size in extents)
    (descriptor := scratch / "flash.vmdk").write_text("".join(f"{line}\n" for line in lines))
    file = {"driver": "file", "filename": str(descriptor)}
    node = json.dumps({"driver": "vmdk", "node-name": "flash", "file": file})
    return ["-blockdev", node, "-machine", "pflash0=flash"]
