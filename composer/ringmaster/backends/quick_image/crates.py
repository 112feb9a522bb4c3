"""The crates that a Cargo.lock pins. Cargo fetches them, once for a cache."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ringmaster.backends.quick_image.downloads import exported_folder
from ringmaster.backends.quick_image.seal import is_intact, seal
from ringmaster.base.crates import Crate
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import progress, supervised
from ringmaster.base.output import exclusive, file_sha256, made_anew
from ringmaster.base.text import counted


class CrateSet(NamedTuple):
    """Those of one lock file."""

    owner: str
    crates: Sequence[Crate]
    manifest: Callable[[Path], Path]
    """Gives its Cargo.toml, which it may first write into an empty folder."""
    variables: Mapping[str, str]


def downloaded_crates(cache: Path, wanted: CrateSet, environment: Mapping[str, str]) -> list[Path]:
    """Each crate's file, with the right hash."""
    exported = exported_folder()
    folder = exported or cache / "downloads"
    paths = {crate: folder / f"{crate}_{crate.sha256[:12]}.crate" for crate in wanted.crates}
    missing = {c: p for c, p in paths.items() if not p.is_file() or file_sha256(p) != c.sha256}
    if missing and exported:
        hint = "export this description's inputs again"
        raise RingmasterError(f"{next(iter(missing.values()))} is missing or damaged", hint)
    if missing:
        progress(f"fetching {counted(len(missing), 'crate')} for {wanted.owner}")
        _fetch(wanted, missing, folder, environment)
    return list(paths.values())


def unpacked_crates(cache: Path, wanted: CrateSet, environment: Mapping[str, str]) -> Path:
    """A folder such as `cargo vendor` writes."""
    key = hashlib.sha256(repr(tuple(wanted.crates)).encode()).hexdigest()
    folder = cache / "crates" / key[:24]
    if is_intact(folder):
        return folder
    with exclusive(folder.parent):
        if not is_intact(folder):
            files = downloaded_crates(cache, wanted, environment)
            with made_anew(folder):
                for crate, file in zip(wanted.crates, files, strict=True):
                    _unpack(crate, file, folder / str(crate))
                seal(folder)
    return folder


def _fetch(
    wanted: CrateSet, missing: Mapping[Crate, Path], folder: Path, environment: Mapping[str, str]
) -> None:
    """It keeps the user's proxy and Cargo settings, which may name a mirror."""
    settings = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as home, tempfile.TemporaryDirectory() as scratch:
        command: list[str | Path] = ["cargo", "fetch", "--locked", "--quiet"]
        command += ["--manifest-path", wanted.manifest(Path(scratch))]
        command += ["--config", settings.absolute()] if settings.is_file() else []
        own = {"CARGO_HOME": home, "RUSTC": "rustc", "RUSTC_WRAPPER": "", "RUSTFLAGS": ""}
        variables = {**os.environ, **environment, **wanted.variables, **own}
        with supervised(command, cwd="/", env=variables, stderr=subprocess.PIPE) as child:
            said = child.communicate()[1].decode(errors="replace").replace(f"{scratch}/tree/", "")
        if child.returncode:
            raise RingmasterError(
                f"cannot fetch the crates of {wanted.owner}:\n{said.strip()}",
                "if Cargo.lock is out of date, run `cargo fetch` in the program's folder; "
                "otherwise check the network, or set RINGMASTER_INPUTS to an export",
            )
        arrived = {file_sha256(path): path for path in Path(home).glob("registry/cache/*/*.crate")}
        for crate, path in missing.items():
            if crate.sha256 not in arrived:
                raise RingmasterError(
                    f"Cargo has fetched no {crate} with the SHA-256 that Cargo.lock gives",
                    f"if {settings} replaces crates.io, it must do so with another registry",
                )
            arrived[crate.sha256].replace(path)


def _unpack(crate: Crate, file: Path, folder: Path) -> None:
    folder.mkdir()
    options = ["--strip-components=1", "--no-same-owner", "--no-same-permissions"]
    if subprocess.run(["tar", "-xzf", str(file), "-C", str(folder), *options]).returncode:
        raise RingmasterError(f"cannot unpack {crate} into {folder}", "check that there is room")
    (record := folder / ".cargo-checksum.json").unlink(missing_ok=True)
    record.write_text(json.dumps({"files": {}, "package": crate.sha256}))
