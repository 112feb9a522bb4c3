"""What a description adds to Linux's image, besides files: kernel arguments and layers."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from ringmaster.diagnostics import Diagnostic, Label, Rule, listed, nearest
from ringmaster.load.node import Node
from ringmaster.load.sources import BadSource
from ringmaster.model.faults import MISSING_KEY, OUT_OF_RANGE
from ringmaster.model.fields import where_known
from ringmaster.model.linux_side import Repository
from ringmaster.model.project import Project
from ringmaster.rules.programs import NAMES_COLLIDE
from ringmaster.rules.proxies import proxies_of

# As in kas/base.yml. A test holds them together.
PINNED_REPOS = ("bitbake", "openembedded-core", "meta-openembedded", "meta-arm")
OUTPUT_REPO = "system"
YOCTO_RELEASE = "wrynose"
# kas has 199 priorities to order layers by, and some are for ours and upstream's.
MOST_LAYERS = 180
_IN_META_OE = ("meta-oe", "meta-python", "meta-networking", "meta-filesystems", "meta-multimedia")

# Linux keeps 2048 bytes, and the builders add their own arguments.
MAX_KERNEL_ARGUMENT_BYTES = 1536

_FATAL_ARGUMENTS = {
    r"(initrd|initrdmem|noinitrd|rdinit)(=.*)?": "replaces the way that the image starts",
    r"nomodule|module\.sig_enforce(=[1yY])?|lockdown=.*|module_blacklist=(.*,)?ringmaster(,.*)?"
    r"|sysctl.kernel.modules_disabled=1": "keeps Ringmaster's module from loading",
    r"sysctl.kernel.io_uring_disabled=2": "switches off io_uring, which the proxies need",
    r"lsm=(?!(.*,)?landlock(,|$)).*": "switches off Landlock, without which no proxy runs",
}

BAD_KERNEL_ARGUMENT = Rule(
    "bad-kernel-argument",
    "Linux's command line would keep the proxies from starting, or is split at a comma.",
    "Proxies need Ringmaster's start-up files, its unsigned module, io_uring and Landlock. The "
    f"arguments may take {MAX_KERNEL_ARGUMENT_BYTES} bytes.",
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
LAYER_INCOMPATIBLE = Rule(
    "layer-incompatible",
    "An entry of `linux.layers` is for another release of Yocto.",
    f"Ringmaster builds on Yocto 6.0, and BitBake refuses a layer whose LAYERSERIES_COMPAT lacks "
    f"`{YOCTO_RELEASE}`.",
    f"use the layer's branch for {YOCTO_RELEASE}, or port it and add that name",
)
BAD_REPOSITORY = Rule(
    "bad-repository",
    "An entry of `linux.repos` has a name or an address that kas.yml can't hold.",
    f"`{OUTPUT_REPO}` is the output itself there, and a password would be committed with it.",
    "choose another name",
    f"linux:\n  repos:\n    {OUTPUT_REPO}: {{layers: [meta-mine]}}",
)


def kernel_arguments_let_it_start(project: Project) -> Iterator[Diagnostic]:
    arguments, label = project.system.linux.kernel_args, project.system_tree.label
    for index, argument in enumerate(arguments):
        for pattern, effect in _FATAL_ARGUMENTS.items():
            # Linux reads `-` and `_` alike.
            if re.fullmatch(pattern, argument.replace("-", "_")):
                at = label("linux", "kernel_args", index)
                yield BAD_KERNEL_ARGUMENT(f"`{argument}` {effect}", at)
        with where_known:
            is_for_root = re.fullmatch(r"sysctl.kernel.io.uring.disabled=1", argument)
            if is_for_root and proxies_of(project):
                message = f"`{argument}` keeps io_uring from the proxies, which have no privileges"
                yield BAD_KERNEL_ARGUMENT(message, label("linux", "kernel_args", index))
    if (size := len(" ".join(arguments))) > MAX_KERNEL_ARGUMENT_BYTES:
        message = f"they take {size} bytes, and the limit is {MAX_KERNEL_ARGUMENT_BYTES}"
        yield BAD_KERNEL_ARGUMENT(message, label("linux", "kernel_args"), help="remove some")


def kernel_arguments_are_whole(project: Project) -> Iterator[Diagnostic]:
    """Between brackets, YAML reads `console=ttyS0,115200` as two entries."""
    arguments = project.system.linux.kernel_args
    for index, (first, second) in enumerate(pairwise(arguments)):
        at = project.system_tree.label("linux", "kernel_args", index)
        if "=" in first and at.span.source.startswith(f"{first},{second}", at.span.column - 1):
            remedy = "put quotes around one argument, or a space after the comma between two"
            yield BAD_KERNEL_ARGUMENT(f"YAML splits `{first},{second}` in two", at, help=remedy)


def layers_can_be_copied(project: Project) -> Iterator[Diagnostic]:
    named: dict[str, Label] = {}
    for index, path in enumerate(project.system.linux.layers):
        at = project.system_tree.label("linux", "layers", index)
        try:
            if not (settings := project.copy("linux", "layers", index).get("conf/layer.conf")):
                yield NOT_A_LAYER(f"`{path}` is not a layer", at)
            elif releases := _other_releases(settings.read().decode(errors="replace")):
                yield LAYER_INCOMPATIBLE(f"`{path}` is for {listed(releases)}", at)
            elif (first := named.setdefault(name := project.layer_name(index), at)) != at:
                yield NAMES_COLLIDE(f"two layers would be copied as `{name}`", at, first)
        except BadSource as fault:
            yield fault.at(at)


def _other_releases(settings: str) -> list[str]:
    """Those that a layer.conf names, if ours is surely not among them."""
    text = re.sub(r"\\\r?\n", " ", settings)
    assignment = r"""^\s*LAYERSERIES_COMPAT_[^\s=]+?\s*[?:+.]*=[+.]?\s*(["'])(.*)\1"""
    releases = " ".join(value for _, value in re.findall(assignment, text, re.MULTILINE)).split()
    # Only BitBake can tell what a variable or another file adds.
    is_open = "$" in "".join(releases) or re.search(r"^\s*(include|require)", text, re.MULTILINE)
    return [] if is_open or YOCTO_RELEASE in releases else releases


def layers_can_be_ordered(project: Project) -> Iterator[Diagnostic]:
    linux = project.system.linux
    repos = (*project.board.yocto.repos.values(), *linux.repos.values())
    if (count := len(linux.layers) + sum(len(each.layers) or 1 for each in repos)) > MOST_LAYERS:
        message = f"there are {count} layers, and kas can keep the order of {MOST_LAYERS}"
        yield OUT_OF_RANGE(message, project.system_tree.key_label("linux"), help="merge some")


def repositories_are_pinned(project: Project) -> Iterator[Diagnostic]:
    pinned = (*PINNED_REPOS, *project.board.yocto.repos)
    yield from _unpinned(project.system.linux.repos, pinned, project.system_tree, "linux")


def boards_repositories_are_pinned(project: Project) -> Iterator[Diagnostic]:
    yield from _unpinned(project.board.yocto.repos, PINNED_REPOS, project.board_tree, "yocto")


def _unpinned(
    repos: Mapping[str, Repository], pinned: tuple[str, ...], tree: Node, section: str
) -> Iterator[Diagnostic]:
    for name, repository in repos.items():
        at = tree.key_label(section, "repos", name)
        with where_known:
            if name == OUTPUT_REPO:
                yield BAD_REPOSITORY(f"`{name}` is the output's own name in kas.yml", at)
            elif re.match(r"\w+://[^/@]*:[^/@]*@", repository.url or ""):
                remedy = "leave it out, and give kas the credentials through NETRC_FILE"
                yield BAD_REPOSITORY("its address has a password", at, help=remedy)
            elif name not in pinned and not repository.url:
                close = "meta-openembedded" if name in _IN_META_OE else nearest(name, pinned)
                remedy = "add `url` and `commit`" + f", or did you mean `{close}`?" * bool(close)
                yield MISSING_KEY("`url` is missing", at, help=remedy)
            elif (name not in pinned or repository.branch) and not repository.commit:
                remedy = "add the whole hash, so that every build has the same recipes"
                yield MISSING_KEY("`commit` is missing", at, help=remedy)


RULES = (
    kernel_arguments_are_whole,
    kernel_arguments_let_it_start,
    layers_can_be_copied,
    layers_can_be_ordered,
    repositories_are_pinned,
    boards_repositories_are_pinned,
)
