"""Reads a sealed folder as docs/sealed.md and docs/vault.md describe it, with none of our C."""

import hashlib
import stat
import struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.concatkdf import ConcatKDFHash

BLOCK, FANOUT = 4096, 102
LINK = struct.Struct("<12s16sIQ")
ENTRY = struct.Struct("<IIQQQ40s256s")
ONES = 2**64 - 1


def counters_in(vault):
    values = {}
    for tag, value, not_tag, not_value in struct.iter_unpack("<4Q", vault):
        if tag ^ not_tag == value ^ not_value == ONES:
            values[tag] = max(value, values.get(tag, 0))
    return values


def derived_key(vault, enclave, label):
    secret = struct.pack("<4Q", *(counters_in(vault)[tag] for tag in (1, 2, 3, 4)))
    fixed = enclave.encode().ljust(48, b"\0") + label.ljust(32, b"\0")
    return ConcatKDFHash(hashes.SHA256(), 32, fixed).derive(secret)


def unsealed(folder, vault, enclave, path):
    """Each file's contents by its path, from the newest authentic root."""
    label = hashlib.sha256(b"sealed\0" + path.encode()).digest()
    cipher = ChaCha20Poly1305(derived_key(vault, enclave, label))

    def stored(name, slot, side):
        with (folder / name).open("rb") as file:
            file.seek((2 * slot + side) * BLOCK)
            return file.read(BLOCK)

    def opened(name, slot, link):
        nonce, tag, side, commit = LINK.unpack(link)
        return cipher.decrypt(nonce, stored(name, slot, side) + tag, None) if commit else None

    def root(side):
        data = stored("index", 0, side)
        try:
            return cipher.decrypt(data[20:32], data[48:4056] + data[32:48], data[:20])
        except (InvalidTag, ValueError):
            return bytes(8)

    def contents(name, level, first, link, size):
        run, count = first // FANOUT * (FANOUT + 3), FANOUT**level
        block = opened(name, run + (3 - level if level else 3 + first % FANOUT), link)
        if not level or not block:
            return (block or b"")[: size - first * BLOCK].ljust(
                min(count * BLOCK, size - first * BLOCK), b"\0"
            )
        starts = range(first, min(first + count, -(-size // BLOCK)), count // FANOUT)
        links = (block[at * LINK.size :][: LINK.size] for at in range(FANOUT))
        return b"".join(
            contents(name, level - 1, *each, size) for each in zip(starts, links, strict=False)
        )

    newest = max(map(root, (0, 1)), key=lambda each: struct.unpack_from("<Q", each))
    table = [opened("index", 1 + n, newest[8 + n * LINK.size :][: LINK.size]) for n in range(100)]
    entries = [e for block in table if block for e in ENTRY.iter_unpack(block[: 12 * ENTRY.size])]

    def path_of(index):
        _, parent, *_, name = entries[index]
        return f"{path_of(parent)}/{name.rstrip(bytes(1)).decode()}" if index else ""

    return {
        path_of(index)[1:]: contents(f"{index:04}", levels, 0, top, size).ljust(size, b"\0")
        for index, (mode, parent, size, _, levels, top, _) in enumerate(entries)
        if stat.S_ISREG(mode) and parent < len(entries)
    }
