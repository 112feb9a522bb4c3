"""A CI pipeline that checks a description, and builds and drills each of its variants."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ringmaster.compose import repository_root
from ringmaster.errors import Rejected, UsageError
from ringmaster.load.includes import path_named_by
from ringmaster.model.project import Project, slug
from ringmaster.output import replace_file
from ringmaster.render.templates import render
from ringmaster.rules import Verdict
from ringmaster.rules.linked import programs_have_sources

Provider = Literal["github", "gitlab"]

_FIRST_LINE = b"# Written by `ringmaster ci`"
# Both providers expand these in any value, before a shell sees its quotes.
_EXPANDED = re.compile(r"\$\{\{|\$\[\[")


@dataclass(frozen=True)
class Job:
    variant: str
    slug: str
    signed: bool
    is_quick: bool
    """Whether the quick build has every enclave's program."""
    is_emulated: bool

    @property
    def remarks(self) -> str:
        """What its jobs depend on, so that the check job notices a change."""
        facts = {
            "signed": self.signed,
            "kas only": not self.is_quick,
            "no drill": not self.is_emulated,
        }
        return ", ".join(fact for fact in facts if facts[fact])


class Runners(NamedTuple):
    """The labels of each kind. With none, it has the provider's default."""

    yocto: Sequence[str] = ()
    signing: Sequence[str] = ()
    quick: Sequence[str] = ()


_RUNNER_OPTIONS = ("--runner", "--signing-runner", "--quick-runner")


def render_pipeline(
    verdict: Verdict,
    provider: Provider | None,
    runners: Runners,
    output: Path | None = None,
    source: str | None = None,
) -> bytes:
    provider = _provider(provider, output)
    if not verdict.ok or not verdict.project:
        raise Rejected(verdict.diagnostics)
    runners = Runners._make(list(dict.fromkeys(labels)) for labels in runners)
    for label in (label for labels in runners for label in labels):
        if not re.fullmatch(r"\w[\w .:/+-]*", label):
            raise UsageError(
                f"{label!r} can't be a runner's label", "use letters, digits and `_.-`"
            )
    jobs = [_job(name, each.project) for name, each in verdict.products.items() if each.project]
    root = _root_of(verdict.project.path)
    file = _quoted(_from(root, verdict.project.path))
    command = ["ringmaster ci", file, "--provider", provider]
    for option, labels in zip(_RUNNER_OPTIONS, runners, strict=True):
        command += (f"{option} {_quoted(label)}" for label in labels)
    if source is not None:
        command += ["--source", _quoted(_fit_to_commit(source))]
    if output and _real(output).is_relative_to(root):
        command += ["-o", _quoted(_from(root, output))]
    return render(
        f"ci/{provider}.yml",
        heading=_FIRST_LINE.decode(),
        name=verdict.project.system.name,
        slug=slug(verdict.project.system.name),
        file=file,
        lock=_quoted(_from(root, verdict.project.path.with_suffix(".lock"))),
        command=" ".join(command),
        jobs=jobs,
        runners=_with_defaults(runners, provider, any(job.signed for job in jobs)),
        source=source,
    )


def _with_defaults(given: Runners, provider: Provider, signs: bool) -> Runners:
    if provider == "gitlab":
        defaults = Runners(signing=["protected"])
    else:
        yocto = ["self-hosted", "yocto"] if signs else ["self-hosted"]
        defaults = Runners(yocto, ["self-hosted", "protected"], ["ubuntu-latest"])
    runners = Runners._make(mine or usual for mine, usual in zip(given, defaults, strict=True))
    # A job may go to any runner that has all of its labels, and GitHub's own all have these.
    signers = {label.lower() for label in runners.signing}
    signers |= {"self-hosted", "linux", "x64"} if provider == "github" else set()
    for option, labels in (("--runner", runners.yocto), ("--quick-runner", runners.quick)):
        if signs and labels and {label.lower() for label in labels} <= signers:
            message = f"the signing runners have every label of {option}, and would take its jobs"
            raise UsageError(message, f"give {option} a label that they lack")
    return runners


def _fit_to_commit(source: str) -> str:
    if re.search(r"(https?://[^/]*|://[^/]*:[^/]*)@", source):
        hint = "keep it in the provider's variable RINGMASTER_SOURCE"
        raise UsageError("--source has a password or a token, and the pipeline is no secret", hint)
    if not re.fullmatch(r"[\w./][\w.+:/@#=%-]*", source):
        raise UsageError("--source must be one URL or path", "write it as in `git+URL@COMMIT`")
    return source


def _job(variant: str, project: Project) -> Job:
    is_quick = not any(programs_have_sources(project))
    return Job(variant, slug(variant), project.system.signed, is_quick, bool(project.board.qemu))


def paths_that_runners_lack(verdict: Verdict) -> list[str]:
    """The places that name an absolute path, or one outside the repository."""
    assert verdict.project
    root = _root_of(verdict.project.path)
    places: dict[str, None] = {}
    for project in (each.project for each in verdict.products.values() if each.project):
        system, tree = project.system, project.system_tree
        nodes = [
            *(tree.find("enclaves", n, "source") for n, e in system.enclaves.items() if e.source),
            *(tree.find("enclaves", n, "binary") for n, e in system.enclaves.items() if e.binary),
            *(tree.find("linux", "files", name) for name in system.linux.files),
            *(tree.find("linux", "layers", index) for index in range(len(system.linux.layers))),
            tree.find("board"),
        ]
        for node in nodes:
            target = Path(os.path.realpath(path_named_by(node)))
            if Path(str(node.value)).is_absolute() or not target.is_relative_to(root):
                places[f"{node.span.file}:{node.span.line}"] = None
    return list(places)


def write_pipeline(path: Path, text: bytes) -> None:
    if os.path.lexists(path) and not path.read_bytes().startswith(_FIRST_LINE):
        hint = "choose another file with -o, and include that in your own"
        raise UsageError(f"{path} exists, and Ringmaster didn't write it", hint)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, text)


def _quoted(text: str) -> str:
    """actionlint would take a `$` between shlex's single quotes for a mistake."""
    return '"' + re.sub(r'["$`\\]', r"\\\g<0>", text) + '"'


def _provider(given: Provider | None, output: Path | None) -> Provider:
    implied: Provider | None = None
    if output and output.name.endswith((".gitlab-ci.yml", ".gitlab-ci.yaml")):
        implied = "gitlab"
    elif output and _real(output).parent.parts[-2:] == (".github", "workflows"):
        implied = "github"
    if given and implied and given != implied:
        raise UsageError(f"{output} is where {implied} looks, and --provider is {given}")
    return given or implied or "github"


def _real(file: Path) -> Path:
    return Path(os.path.realpath(file.parent), file.name)


def _root_of(description: Path) -> Path:
    """A job starts at the root of its repository. Where there is none yet, it will be here."""
    root = repository_root(_real(description).parent) or Path.cwd()
    if not _real(description).is_relative_to(root):
        raise UsageError(f"{description} is in no repository", "run this from the project's root")
    return root


def _from(root: Path, file: Path) -> str:
    path = _real(file).relative_to(root).as_posix()
    if not path.isprintable() or _EXPANDED.search(path):
        raise UsageError(f"a pipeline would take part of {path!r} for code", "rename it")
    return f"./{path}" if path.startswith("-") else path
