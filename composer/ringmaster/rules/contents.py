"""What a description adds to Linux's image: files, kernel arguments and layers."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ringmaster.diagnostics import Diagnostic, Label, Rule, nearest
from ringmaster.load.sources import BadSource
from ringmaster.model.faults import MISSING_KEY
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project, slug
from ringmaster.rules.programs import NAMES_COLLIDE
from ringmaster.rules.proxies import folders_needed, is_made_by_the_kernel

# As in kas/base.yml. A test holds them together.
PINNED_REPOS = ("bitbake", "openembedded-core", "meta-openembedded", "meta-arm")
OUTPUT_REPO = "system"

# Linux keeps 2048 bytes, and the builders add their own arguments.
MAX_KERNEL_ARGUMENT_BYTES = 1536

_STARTING_FILES = (
    *("/init", "/bin/busybox", "/bin/sh", "/etc/passwd", "/etc/group"),
    *("/lib/modules/ringmaster.ko", "/usr/bin/ringmaster-proxy"),
)
_STANDARD_FOLDERS = ("/dev", "/etc/init.d", "/proc", "/run", "/sys", "/tmp")
_FATAL_ARGUMENTS = {
    r"(initrd|initrdmem|noinitrd|rdinit)(=.*)?": "replaces the way that the image starts",
    r"nomodule|module\.sig_enforce(=[1yY])?|lockdown=.*|module_blacklist=(.*,)?ringmaster(,.*)?"
    r"|sysctl.kernel.modules_disabled=1": "keeps Ringmaster's module from loading",
    r"sysctl.kernel.io_uring_disabled=2": "switches off io_uring, which the proxies need",
}

FILES_COLLIDE = Rule(
    "files-collide",
    "A file can't go where `linux.files` puts it.",
    "A path holds one file, or is a folder. The files that start the proxies can't be replaced, "
    "and Linux mounts its own over /dev, /proc, /run, /sys and /tmp.",
    "choose another path",
    "linux:\n  files: {/init: base.yaml}",
)
BAD_KERNEL_ARGUMENT = Rule(
    "bad-kernel-argument",
    "Linux's command line would keep the proxies from starting.",
    "They need Ringmaster's start-up files, its unsigned module and io_uring. The arguments may "
    f"take {MAX_KERNEL_ARGUMENT_BYTES} bytes.",
    "remove it",
    "linux:\n  kernel_args: [nomodule]",
)
NOT_A_LAYER = Rule(
    "not-a-layer",
    "An entry of `linux.layers` has no conf/layer.conf.",
    "BitBake finds a layer's recipes through that file.",
    "name the folder that holds `conf`; `bitbake-layers create-layer` makes one",
    "linux:\n  layers: [base.yaml]",
)
BAD_REPOSITORY = Rule(
    "bad-repository",
    "An entry of `linux.repos` has a name or an address that kas.yml can't hold.",
    f"`{OUTPUT_REPO}` is the output itself there, and a password would be committed with it.",
    "choose another name",
    f"linux:\n  repos:\n    {OUTPUT_REPO}: {{layers: [meta-mine]}}",
)


def files_have_a_place(project: Project) -> Iterator[Diagnostic]:
    if not (destinations := project.system.linux.files):
        return
    files: dict[PurePosixPath, Label | None] = dict.fromkeys(
        map(PurePosixPath, _own_files(project))
    )
    folders = {above: None for path in files for above in path.parents} | _own_folders(project)
    for destination in destinations:
        at = project.system_tree.key_label("linux", "files", destination)
        try:
            paths = list(map(PurePosixPath, project.image_files(destination)))
        except BadSource as fault:
            yield fault.at(project.system_tree.label("linux", "files", destination))
            continue
        for path in paths:
            if clash := _clash(path, files, folders):
                yield FILES_COLLIDE(clash[0], at, *filter(None, clash[1:]))
                break
            files[path] = at
            folders |= dict.fromkeys(set(path.parents) - folders.keys(), at)


def _own_files(project: Project) -> Iterator[str]:
    yield from _STARTING_FILES
    with where_known:
        yield from (f"/etc/init.d/ringmaster-{slug(name)}" for name in project.system.enclaves)


def _own_folders(project: Project) -> dict[PurePosixPath, Label | None]:
    paths = list(_STANDARD_FOLDERS)
    with where_known:
        paths += (
            path for e in project.system.enclaves.values() for path in folders_needed(e.proxy)
        )
    return {each: None for path in map(PurePosixPath, paths) for each in (path, *path.parents)}


def _clash(
    path: PurePosixPath,
    files: dict[PurePosixPath, Label | None],
    folders: dict[PurePosixPath, Label | None],
) -> tuple[str, Label | None] | None:
    if path in folders:
        return f"{path} is a folder: to copy into it, end the path with `/`", folders[path]
    if is_made_by_the_kernel(path) or path.parts[1] in ("run", "tmp"):
        return f"Linux would hide {path} as it starts", None
    for taken in (each for each in (path, *path.parents) if each in files):
        owner = "another entry's" if files[taken] else "Ringmaster's own"
        return f"{taken} is {owner} file", files[taken]
    return None


def kernel_arguments_let_it_start(project: Project) -> Iterator[Diagnostic]:
    arguments, label = project.system.linux.kernel_args, project.system_tree.label
    for index, argument in enumerate(arguments):
        for pattern, effect in _FATAL_ARGUMENTS.items():
            # Linux reads `-` and `_` alike.
            if re.fullmatch(pattern, argument.replace("-", "_")):
                at = label("linux", "kernel_args", index)
                yield BAD_KERNEL_ARGUMENT(f"`{argument}` {effect}", at)
    if (size := len(" ".join(arguments))) > MAX_KERNEL_ARGUMENT_BYTES:
        message = f"they take {size} bytes, and the limit is {MAX_KERNEL_ARGUMENT_BYTES}"
        yield BAD_KERNEL_ARGUMENT(message, label("linux", "kernel_args"), help="remove some")


def layers_can_be_copied(project: Project) -> Iterator[Diagnostic]:
    named: dict[str, Label] = {}
    for index, path in enumerate(project.system.linux.layers):
        at = project.system_tree.label("linux", "layers", index)
        try:
            if "conf/layer.conf" not in project.copy("linux", "layers", index):
                yield NOT_A_LAYER(f"`{path}` is not a layer", at)
            elif (first := named.setdefault(name := project.layer_name(index), at)) != at:
                yield NAMES_COLLIDE(f"two layers would be copied as `{name}`", at, first)
        except BadSource as fault:
            yield fault.at(at)


def repositories_are_pinned(project: Project) -> Iterator[Diagnostic]:
    for name, repository in project.system.linux.repos.items():
        at = project.system_tree.key_label("linux", "repos", name)
        with where_known:
            if name == OUTPUT_REPO:
                yield BAD_REPOSITORY(f"`{name}` is the output's own name in kas.yml", at)
            elif re.match(r"\w+://[^/@]*:[^/@]*@", repository.url or ""):
                remedy = "leave it out, and give kas the credentials through NETRC_FILE"
                yield BAD_REPOSITORY("its address has a password", at, help=remedy)
            elif name not in PINNED_REPOS and not repository.url:
                close = nearest(name, PINNED_REPOS)
                remedy = "add `url` and `commit`" + f", or did you mean `{close}`?" * bool(close)
                yield MISSING_KEY("`url` is missing", at, help=remedy)
            elif name not in PINNED_REPOS and not repository.commit:
                remedy = "add the whole hash, so that every build has the same recipes"
                yield MISSING_KEY("`commit` is missing", at, help=remedy)


RULES = (
    files_have_a_place,
    kernel_arguments_let_it_start,
    layers_can_be_copied,
    repositories_are_pinned,
)
