"""All that `compose` writes."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ringmaster.backends.kas_file import CLONES, render_kas
from ringmaster.backends.launchers import launcher_files
from ringmaster.backends.secure_os import program_copy, secure_os_files, source_copy
from ringmaster.backends.templates import rendered
from ringmaster.backends.yocto import image_files_of, layer_files, service_sources_of, sources_of
from ringmaster.base.errors import UsageError
from ringmaster.base.output import File, claim, component_files, under
from ringmaster.base.resources import DATA
from ringmaster.base.text import visible
from ringmaster.plan.system import Plan

IMAGE = "image"
# Copied to ringmaster/ in the output, so that it builds with no Ringmaster installed.
_PRODUCT = ("abi", "firmware", "kas", "meta-ringmaster", "normal-world", "sdk", "secure-os")


def render_system(plan: Plan, kas_prefix: str = "") -> dict[str, File]:
    """`kas_prefix` leads from where kas resolves paths to the output folder."""
    config, launchers = secure_os_files(plan), launcher_files(plan)
    files = {
        "launchers/README": rendered(plan, "launchers/README"),
        "ringmaster/LICENSE": File((DATA / "LICENSE").read_bytes()),
        **under("secure-os/", config),
        **under("launchers/", launchers),
        **under("ringmaster/", dict(chain(*map(component_files, _PRODUCT)))),
        **under(f"{plan.layer}/", layer_files(plan, config, launchers)),
        **under(image_files_of(plan).removesuffix("/"), plan.linux.files),
        **{name: rendered(plan, template) for name, template in plan.boot.files.items()},
        **command_line_file(plan),
    }
    for name, layer in plan.linux.layers.items():
        files |= under(f"layers/{name}/", layer)
    for enclave in plan.enclaves:
        files |= under(sources_of(plan, enclave), program_copy(enclave))
    for program in plan.linux.programs:
        files |= under(service_sources_of(plan, program), source_copy(program))
    return {"kas.yml": render_kas(plan, kas_prefix, files), **files}


def command_line_file(plan: Plan, more: Sequence[str] = ()) -> dict[str, File]:
    if not plan.boot.medium:
        return {}
    words = [f"console={plan.board.linux_console}", "quiet", *plan.linux.kernel_args, *more]
    line = plan.boot.medium.command_line_prefix + " ".join(words)
    return {plan.boot.medium.command_line: File(f"{line}\n".encode())}


def compose(plan: Plan, folder: Path) -> None:
    with claim(folder) as output:
        files = composed_files(plan, folder)
        sources = {name for name in output.owned if not name.startswith(f"{IMAGE}/")}
        # An image that `build` made from these same files is not stale.
        if sources != files.keys() or output.changes(files):
            output.publish(files)


def unfit_for_bitbake(folder: Path) -> str:
    """The characters in its path that kas would pass on to BitBake and the shell as syntax."""
    return "".join(dict.fromkeys(re.findall(r"[^\w/.,=-]", os.path.realpath(folder))))


def refuse_false_clones() -> None:
    """kas takes any folder there for a clone, and checks upstream out over the one around it."""
    for folder in Path(os.environ.get("KAS_WORK_DIR", ""), CLONES).glob("*/"):
        if not (folder / ".git").exists():
            message = f"{folder} is no clone, so kas would overwrite the repository around it"
            raise UsageError(visible(message), f"delete it, and keep {CLONES} out of Git")


def composed_files(plan: Plan, folder: Path) -> dict[str, File]:
    return render_system(plan, kas_prefix(folder))


def repository_root(folder: Path, outermost: bool = False) -> Path | None:
    if not shutil.which("git"):
        return None
    query = ["git", "rev-parse", "--show-toplevel"]
    if outermost:
        query.append("--show-superproject-working-tree")
    # In a Git hook, GIT_DIR and its like would answer for another repository.
    neutral = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    answer = subprocess.run(query, cwd=folder, env=neutral, capture_output=True)
    roots = answer.stdout.splitlines()
    return Path(os.fsdecode(min(roots))) if roots else None


def kas_prefix(folder: Path) -> str:
    """kas resolves a file's paths from the root of the outermost Git repository that holds it."""
    root = repository_root(folder, outermost=True)
    path = os.path.relpath(folder.resolve(), root) if root else "."
    return "" if path == "." else f"{path}/"
