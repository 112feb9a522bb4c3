"""Debian's archive, through an apt state of our own. apt checks every signature and hash."""

import email
import os
import re
import subprocess
import sys
from email.message import Message
from pathlib import Path

from ringmaster.build.host import FETCH_TOOLS, KEYRING, progress, require, supervised
from ringmaster.build.lock import Pin
from ringmaster.errors import RingmasterError, UsageError

BACKPORTS = "bookworm-backports"
STABLE = "trixie"
HOST = "amd64"

# The host's proxy and certificate settings still apply. Its hooks and package state don't.
_CONFIG = """\
Dir::State "{state}";
Dir::State::status "{state}/status";
Dir::Cache "{state}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/none";
Dir::Etc::Preferences "{state}/none/preferences";
Dir::Etc::PreferencesParts "{state}/none";
#clear APT::Architectures;
#clear APT::Default-Release;
#clear APT::Update;
APT::Architectures {{ "{host}"; "arm64"; }};
APT::Get::AllowUnauthenticated "false";
APT::Sandbox::User "root";
Acquire::AllowInsecureRepositories "false";
Acquire::Languages "none";
"""
_SOURCES = """\
deb [arch={host},arm64 target=Packages signed-by={keyring}] {mirror} {backports} main
deb [arch=arm64 target=Packages signed-by={keyring}] {mirror} {stable} main
deb-src [target=Sources signed-by={keyring}] {mirror} {stable} main
"""
_FIRMWARE_SOURCES = """\
deb [arch=arm64 target=Packages signed-by={keyring}] {mirror} {stable} non-free-firmware
"""


class Unreachable(RingmasterError):
    """The mirror gave no signed index."""


def find_mirror() -> str:
    if mirror := os.environ.get("RINGMASTER_MIRROR"):
        if not re.fullmatch(r"[a-z0-9+]+:[^\s#]+", mirror):
            raise UsageError("RINGMASTER_MIRROR is not a URL", "give it as in sources.list")
        return mirror
    # Only a host that has run `apt-get update` knows which of its sources are Debian's own.
    for which in (["Label: Debian"], ["--no-release-info", "Release: bookworm", "Component: main"]):
        query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", *which]
        if found := subprocess.run(
            query, capture_output=True, text=True, check=False
        ).stdout.split():
            return found[0]
    raise UsageError("apt has no Debian mirror here", "set RINGMASTER_MIRROR to the URL of one")


class Archive:
    """The caller must hold the cache's lock."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._sources = _SOURCES
        self._updated = False

    def of_firmware(self) -> "Archive":
        """Its lists are kept apart, so that only those who need it need a mirror that has it."""
        archive = Archive(self._state / "firmware")
        archive._sources = _FIRMWARE_SOURCES
        return archive

    def binary(self, package: str, architecture: str, suite: str) -> Pin:
        record = self._record("show", f"{package}:{architecture}/{suite}")
        return Pin(
            package=package,
            architecture=record["Architecture"],
            version=record["Version"],
            sha256=record["SHA256"],
        )

    def source(self, package: str, part: str = "orig") -> Pin:
        """Upstream's archive or, as the part `debian`, the one with Debian's patches."""
        record = self._record("showsrc", "--only-source", package)
        lines = record["Checksums-Sha256"].splitlines()
        sha256 = next(line.split()[0] for line in lines if re.search(rf"\.{part}\.tar\.\w+$", line))
        return Pin(package=package, architecture="source", version=record["Version"], sha256=sha256)

    def dependency(self, package: str, architecture: str, suite: str, prefix: str) -> str:
        """The name of what a package depends on, such as the current kernel."""
        depends = self._record("show", f"{package}:{architecture}/{suite}")["Depends"]
        return next(word for word in re.split(r"[ ,]+", depends) if word.startswith(prefix))

    def download(self, pin: Pin, folder: Path) -> None:
        self._update()
        if pin.architecture == "source":
            request = ["source", "--download-only", "--only-source", f"{pin.package}={pin.version}"]
        else:
            request = ["download", f"{pin.package}:{pin.architecture}={pin.version}"]
        if complaint := self._apt_get(request, folder):
            raise RingmasterError(
                f"cannot download {pin}:\n{complaint}",
                "Debian drops superseded versions: set RINGMASTER_MIRROR to a snapshot that has "
                "this one, or delete the lock file to move to the current ones",
            )

    def _update(self) -> None:
        if self._updated:
            return
        require(FETCH_TOOLS)
        mirror = find_mirror()
        for folder in ("lists/partial", "archives/partial", "none"):
            (self._state / folder).mkdir(parents=True, exist_ok=True)
        (self._state / "status").touch()
        (self._state / "apt.conf").write_text(_CONFIG.format(state=self._state, host=HOST))
        (self._state / "sources.list").write_text(
            self._sources.format(
                host=HOST, keyring=KEYRING, mirror=mirror, backports=BACKPORTS, stable=STABLE
            )
        )
        progress("reading Debian's package lists")
        if complaint := self._apt_get(["update", "--error-on=any"], self._state):
            raise Unreachable(
                f"cannot read Debian's package lists:\n{complaint}",
                "check the network, or set RINGMASTER_MIRROR to another mirror",
            )
        self._updated = True

    def _apt_get(self, arguments: list[str], folder: Path) -> str:
        """Returns apt's complaint if it fails. A terminal gets its progress bar."""
        command = ["apt-get", "-c", str(self._state / "apt.conf"), *arguments]
        shown = sys.stderr if sys.stderr.isatty() else subprocess.DEVNULL
        with supervised(command, cwd=folder, stdout=shown, stderr=subprocess.PIPE) as child:
            complaint = child.communicate()[1].decode(errors="replace").strip()
        return (complaint or "apt-get failed") if child.returncode else ""

    def _record(self, *query: str) -> Message:
        self._update()
        command = ["apt-cache", "-c", str(self._state / "apt.conf"), *query]
        shown = subprocess.run(command, capture_output=True, check=False).stdout
        record = email.message_from_bytes(shown)
        if "Version" not in record:
            hint = "set RINGMASTER_MIRROR to a full mirror of Debian"
            raise RingmasterError(f"the mirror has no {query[-1]}", hint)
        return record
