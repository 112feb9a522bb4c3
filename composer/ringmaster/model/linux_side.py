"""What a description says of Linux's image and its proxies. No bound depends on any of it."""

import posixpath
import re
from collections.abc import Collection
from typing import Annotated, Literal

from ringmaster.base.diagnostics import BadInput
from ringmaster.base.limits import c_constant
from ringmaster.model.fields import (
    Name,
    Scalar,
    Section,
    Size,
    Text,
    Word,
    host_path,
    integer,
    matching,
    optional,
)
from ringmaster.model.rules import BAD_PATH, BAD_PORT

CONSOLE = "/dev/console"
NOWHERE = "/dev/null"
ROOT_USER = "root"
MOST_ENTRIES = c_constant("normal-world/proxy/settings.h", "MAX_PORTS")
"""Of a proxy's paths, and of each list of its ports."""

_LONGEST_NAME = 255
_LONGEST_PATH = 1024
_LONGEST_SOCKET_PATH = c_constant("normal-world/proxy/settings.h", "MAX_SOCKET_PATH")
_LAST_PORT = 65535
_PORT = "(tcp|udp)/(any|[1-9][0-9]{0,4})"


def _linux_path(text: str) -> str:
    parts = text.split("/")
    if not text.startswith("/"):
        problem = f"`{text}` doesn't start with `/`"
    elif ".." in parts:
        problem = f"`{text}` has `..` in it"
    elif not text.isprintable() or "\\" in text or any(part != part.strip() for part in parts):
        problem = f"`{text}` has a backslash, a control character, or a space beside a `/` or last"
    elif len(text.encode()) > _LONGEST_PATH or any(len(p.encode()) > _LONGEST_NAME for p in parts):
        problem = "this path is too long"
    else:
        return normal_path(text)
    raise BadInput(BAD_PATH, problem)


def normal_path(text: str) -> str:
    return posixpath.normpath("/" + text.lstrip("/"))


def _socket_path(text: str) -> str:
    path = _linux_path(text)
    if len(path.encode()) > _LONGEST_SOCKET_PATH:
        problem = f"a Unix socket's path can have {_LONGEST_SOCKET_PATH} bytes at most"
        raise BadInput(BAD_PATH, problem, "use a shorter one")
    return path


def _port(text: str) -> str:
    if text.startswith("/"):
        return _socket_path(text)
    if found := re.fullmatch(r"unix[:/]/*(.*)", text):
        remedy = f"write `/{found[1]}`"
        raise BadInput(BAD_PORT, "a Unix socket is named by its path alone", remedy)
    if (found := re.fullmatch(_PORT, text)) and (found[2] == "any" or int(found[2]) <= _LAST_PORT):
        return text
    words = re.findall(r"[a-z]+|[0-9]+|\*", text.lower())
    protocols = [each for each in ("tcp", "udp") if each in words] or ["tcp", "udp"]
    numbers = [each.lstrip("0") or "0" for each in words if each.isdigit()]
    if re.search(r"[0-9]\s*(-|\.\.)\s*[0-9]", text):
        problem, remedy = "is a range", f"list each port, or write `{protocols[0]}/any`"
    elif "." in text or "localhost" in words:
        problem, remedy = "has a host in it", "give the port alone, as in `tcp/443`"
    elif numbers and not (len(numbers[-1]) <= 5 and 0 < int(numbers[-1]) <= _LAST_PORT):
        problem, remedy = "is out of range", f"use 1 to {_LAST_PORT}, or `{protocols[0]}/any`"
    elif numbers or {"any", "all", "*"} & {*words}:
        port = numbers[-1] if numbers else "any"
        problem = "is not a protocol and a port"
        remedy = "write " + " or ".join(f"`{each}/{port}`" for each in protocols)
    else:
        problem, remedy = "has no port's number", BAD_PORT.remedy
    raise BadInput(BAD_PORT, f"`{text}` {problem}", remedy)


def _internet_port(text: str) -> str:
    if text.startswith(("/", "unix:", "unix/")):
        remedy = "use a TCP or UDP port, or share a folder"
        raise BadInput(BAD_PORT, "a service's sandbox has no Unix sockets", remedy)
    return _port(text)


Tags = tuple[Name, ...]
InternetPort = Annotated[str, Scalar(_internet_port, {"type": "string", "pattern": f"^{_PORT}$"})]
Port = Annotated[str, Scalar(_port, {"type": "string", "pattern": f"^({_PORT}|/.*)$"})]
Operation = Literal["open", "inspect", "rearrange", "attributes", "pipes", "terminal", "sockets"]
LinuxPath = Annotated[str, Scalar(_linux_path, {"type": "string", "pattern": "^/"})]
HostPath = Annotated[str, host_path("a path")]
User = Annotated[
    str, matching(r"[a-z_][a-z0-9_-]{0,30}", "up to 31 of a-z, 0-9, `_` and `-`, a letter first")
]
ShellVariable = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "letters, digits and `_`")]
Package = Annotated[str, matching(r"[a-z0-9][a-z0-9+._-]*", "a-z, 0-9 and `+._-`")]
Recipe = Annotated[
    str,
    matching(r"(?!.*\.bb$)[a-z0-9][a-z0-9+.-]*", "a recipe's name, with no `_VERSION` or `.bb`"),
]
Unit = Annotated[
    str,
    matching(
        r"[A-Za-z0-9][A-Za-z0-9:_.@-]{0,199}\.(service|target|mount|socket|device|path)",
        "a unit's whole name, such as `network-online.target`",
    ),
]
# They pass through BitBake, runqemu and the kernel, which quote in three ways.
KernelArgument = Annotated[
    str,
    matching(
        r"[A-Za-z0-9_][A-Za-z0-9_.,:=/+@()-]*",
        "one entry for each, of letters, digits and `_.,:=/+@()-`",
    ),
]
Url = Annotated[
    str,
    matching(
        r"((https?|ssh|git)://|[A-Za-z0-9_][A-Za-z0-9_.-]*@[A-Za-z0-9_.-]+:)[A-Za-z0-9_.~/@+-][A-Za-z0-9_.~/:@+-]*",
        "an https, ssh or git address; a folder of this machine belongs under `layers`",
    ),
]
Commit = Annotated[str, matching(r"([0-9a-f]{40}|[0-9a-f]{64})", "a commit's whole hash")]
Branch = Annotated[str, matching(r"[A-Za-z0-9_][A-Za-z0-9_./+-]*", "letters, digits and `_./+-`")]
LayerFolder = Annotated[
    str,
    matching(
        r"(\.|[A-Za-z0-9_][A-Za-z0-9_.+-]*(/[A-Za-z0-9_][A-Za-z0-9_.+-]*)*)",
        "a folder in the repository, or `.`",
    ),
]


class Proxy(Section):
    """How Linux runs the process that does this enclave's I/O."""

    after: tuple[Name, ...] = optional((), "Enclaves whose proxies attach before this one starts.")
    after_units: tuple[Unit, ...] = optional((), "Under systemd: other units to start first.")
    restart: Literal["never", "on-failure", "always"] = optional(
        "on-failure", "When to start it again once it has ended."
    )
    user: User | None = optional(
        None,
        "Whom it runs as: by default `rm-` and the enclave's name. The image gets the account.",
    )
    directory: LinuxPath = optional(
        "/",
        "Its working folder, which it may write unless that is `/`. A missing one is made, and "
        "given to `user`.",
    )
    stdin: LinuxPath = optional(NOWHERE, "The file to read as input.")
    stdout: LinuxPath = optional(CONSOLE, "The file to add its output to.")
    stderr: LinuxPath = optional(CONSOLE, "The file to add its errors to.")
    read: tuple[LinuxPath, ...] = optional((), "Files and folders that the enclave may read.")
    write: tuple[LinuxPath, ...] = optional(
        (),
        "Files and folders that it may read and change. A missing one is made as a folder, and "
        "given to `user`.",
    )
    sealed: tuple[LinuxPath, ...] = optional(
        (),
        "Folders that it may write, whose names and contents are encrypted and authenticated "
        "inside the enclave. They need `runtime: posix`.",
    )
    tmp: Size = optional(16 << 20, "The size of its private /tmp. With 0B it has none.")
    connect: tuple[Port, ...] = optional(
        (),
        "Ports that it may connect or send to, as `tcp/443` or `udp/any`, and Unix sockets' paths.",
    )
    listen: tuple[Port, ...] = optional((), "Ports, and paths of Unix sockets, that it may serve.")
    operations: tuple[Operation, ...] | None = optional(
        None, "The kinds of request that it may make: by default, what its paths and ports need."
    )
    cores: tuple[Annotated[int, integer(0, 255)], ...] | None = optional(
        None, "Where the proxy runs: by default anywhere, but not on a posix enclave's own core."
    )

    def unix_sockets(self, *keys: str) -> dict[tuple[str, int], str]:
        """The paths under those keys, or under both, each by its place in the section."""
        return {
            (key, index): entry
            for key in keys or ("connect", "listen")
            for index, entry in enumerate(getattr(self, key))
            if entry.startswith("/")
        }


class Sandbox(Section):
    """All that a service may reach, besides the system's programs and libraries."""

    read: tuple[LinuxPath, ...] = optional((), "Files and folders that it may read.")
    write: tuple[LinuxPath, ...] = optional(
        (), "Those that it may also change. A missing one is made as a folder, for its user."
    )
    tmp: Size = optional(16 << 20, "The size of its private /tmp. With 0B it has none.")
    connect: tuple[InternetPort, ...] = optional(
        (), "Ports that it may connect or send to, as `tcp/443` or `udp/any`."
    )
    listen: tuple[InternetPort, ...] = optional((), "Ports that it may serve.")
    console: bool = optional(
        True, "Whether what it prints is shown. For the labels, that is a flow to Linux."
    )


class Service(Section):
    """A program of your own, which Linux starts after the proxies."""

    command: tuple[Text, ...] = optional(
        (),
        "The program's path, and its arguments. No shell reads them. With `source`, the service's "
        "name stands for that program, and the key may be left out.",
    )
    source: Annotated[str, host_path("the path of a folder")] = optional(
        "", "A folder of C files to build for Linux, relative to the file that names it."
    )
    libraries: tuple[Literal["teec", "mbedtls"], ...] = optional(
        (),
        "What to build its `source` with. `teec` is OP-TEE's client library, for an enclave's "
        "`calls`. `mbedtls` is Mbed TLS 3.6, as enclaves have it.",
    )
    user: User | None = optional(
        None,
        "Whom it runs as: by default `root` or, if it is sandboxed or among an enclave's "
        "`callers`, an account of its own. The image gets the account.",
    )
    directory: LinuxPath = optional(
        "/", "Its working folder. A missing one is made, and given to `user`."
    )
    env: dict[ShellVariable, Text] = optional({}, "More environment variables.")
    restart: Literal["never", "on-failure", "always"] = optional(
        "on-failure", "When to start it again once it has ended."
    )
    sandbox: Sandbox | None = optional(
        None, "Keeps it to these paths and ports. A labelled service has one even without the key."
    )
    secrecy: Tags | None = optional(
        None,
        "The secrets that it holds, and the only ones that may reach it. This key, or one of the "
        "next three, makes it a labelled service. Its labels hold only while Linux's kernel does.",
    )
    integrity: Tags = optional((), "Its tags of trust. All that reaches it must have them too.")
    declassify: Tags = optional((), "Secrets that it may receive, and is trusted not to pass on.")
    endorse: Tags = optional((), "Tags of trust that it has, whatever reaches it: it checks input.")

    @classmethod
    def required_keys(cls, given: Collection[str]) -> list[str]:
        return [] if "source" in given else ["command"]

    @property
    def is_labelled(self) -> bool:
        return self.secrecy is not None or any((self.integrity, self.declassify, self.endorse))

    @property
    def confinement(self) -> Sandbox | None:
        return self.sandbox or (Sandbox.partly_known({}, ()) if self.is_labelled else None)


class Repository(Section):
    """A Git repository with Yocto layers."""

    url: Url | None = optional(
        None, "Where kas clones it from. One that is already pinned needs none."
    )
    commit: Commit | None = optional(None, "The commit to build.")
    branch: Branch | None = optional(None, "A branch that holds the commit.")
    layers: tuple[LayerFolder, ...] = optional(
        (), "The layers' folders. By default a new repository is one layer."
    )


class Contents(Section):
    files: dict[LinuxPath, HostPath] = optional(
        {},
        "For each path in the image, the file or folder to copy there, relative to the file that "
        "names it.",
    )
    services: dict[Name, Service] = optional({}, "Your own programs to start, by name.")
    kernel_args: tuple[KernelArgument, ...] = optional(
        (), "More arguments for Linux's command line."
    )
    init: Literal["sysvinit", "busybox", "systemd"] = optional(
        "sysvinit", "Under kas: what starts Linux's services."
    )
    read_only: bool = optional(
        False,
        "Under Yocto: whether the root file system is read-only, with /var/lib and /var/log on a "
        "partition of their own.",
    )
    packages: tuple[Package, ...] = optional((), "Under Yocto: more packages to install.")
    layers: tuple[HostPath, ...] = optional(
        (), "Under Yocto: the folders of your own layers, which are copied to the output."
    )
    repos: dict[Word, Repository] = optional(
        {}, "Under kas: repositories with more layers, by name."
    )
