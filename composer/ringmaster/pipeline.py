"""A CI pipeline that checks a description and builds each of its variants."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ringmaster.compose import repository_root
from ringmaster.errors import Rejected, UsageError
from ringmaster.model.project import slug
from ringmaster.output import replace_file
from ringmaster.render.templates import render
from ringmaster.rules import Verdict

Provider = Literal["github", "gitlab"]

_FIRST_LINE = b"# Written by `ringmaster ci`"
# Both providers expand these in any value, before a shell sees its quotes.
_EXPANDED = re.compile(r"\$\{\{|\$\[\[")


@dataclass(frozen=True)
class Job:
    variant: str
    slug: str
    signed: bool


def render_pipeline(verdict: Verdict, provider: Provider, runners: Sequence[str] = ()) -> bytes:
    if not verdict.ok or not verdict.project:
        raise Rejected(verdict.diagnostics)
    if unfit := [label for label in runners if not re.fullmatch(r"\w[\w .:/+-]*", label)]:
        raise UsageError(f"{unfit[0]!r} can't be a runner's label", "use letters, digits and `_.-`")
    jobs = [
        Job(name, slug(name), each.project.system.signed)
        for name, each in verdict.products.items()
        if each.project
    ]
    return render(
        f"ci/{provider}.yml",
        heading=_FIRST_LINE.decode(),
        name=verdict.project.system.name,
        file=_quoted(_from_the_root(verdict.project.path)),
        jobs=jobs,
        runners=list(dict.fromkeys(runners)),
    )


def write_pipeline(path: Path, text: bytes) -> None:
    if os.path.lexists(path) and not path.read_bytes().startswith(_FIRST_LINE):
        hint = "choose another file with -o, and include that in your own"
        raise UsageError(f"{path} exists, and Ringmaster didn't write it", hint)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, text)


def _quoted(text: str) -> str:
    """actionlint would take a `$` between shlex's single quotes for a mistake."""
    return '"' + re.sub(r'["$`\\]', r"\\\g<0>", text) + '"'


def _from_the_root(description: Path) -> str:
    """A job starts at the root of its repository. Where there is none yet, it will be here."""
    folder = Path(os.path.realpath(description.parent))
    root = repository_root(folder) or Path.cwd()
    if not folder.is_relative_to(root):
        raise UsageError(f"{description} is in no repository", "run this from the project's root")
    path = (folder / description.name).relative_to(root).as_posix()
    if not path.isprintable() or _EXPANDED.search(path):
        raise UsageError(f"a pipeline would take part of {path!r} for code", "rename it")
    return f"./{path}" if path.startswith("-") else path
