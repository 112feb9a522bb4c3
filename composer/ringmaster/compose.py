"""Writes a plan's files to a folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from ringmaster.diagnostics import visible
from ringmaster.errors import UsageError
from ringmaster.output import File, claim
from ringmaster.plan import Plan
from ringmaster.render.kas import CLONES
from ringmaster.render.system import render_system

IMAGE = "image"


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
    query += ["--show-superproject-working-tree"] * outermost
    # In a Git hook, GIT_DIR and its like would answer for another repository.
    neutral = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    answer = subprocess.run(query, cwd=folder, env=neutral, capture_output=True, check=False)
    roots = answer.stdout.splitlines()
    return Path(os.fsdecode(min(roots))) if roots else None


def kas_prefix(folder: Path) -> str:
    """kas resolves a file's paths from the root of the outermost Git repository that holds it."""
    root = repository_root(folder, outermost=True)
    path = os.path.relpath(folder.resolve(), root) if root else "."
    return "" if path == "." else f"{path}/"
