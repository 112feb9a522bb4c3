"""The manual, held against itself and against the product."""

import re
import subprocess

import click
import pytest
from pydantic import BaseModel

from ringmaster.cli.main import main
from ringmaster.model import (
    board,
    buses,
    channels,
    devices,
    labels,
    linux_side,
    networks,
    periodic,
    regions,
    supervision,
    system,
    u_boot,
)
from ringmaster.tools.manual.keys import reference
from support import COMMANDS, ROOT

LISTING = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
PAGES = sorted(subprocess.check_output(LISTING, cwd=ROOT, text=True).splitlines())


def prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(path), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.add(next(a for n in range(99) if (a := anchor + f"-{n}" * bool(n)) not in found))
    return found


def links(path):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(path)))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def broken_links(path):
    def resolves(target):
        name, _, anchor = target.partition("#")
        file = path.parent / name if name else path
        return file.exists() and (not anchor or anchor in anchors(file))

    return [target for target in links(path) if not resolves(target)]


@pytest.mark.parametrize("page", PAGES)
def test_every_link_and_anchor_resolves(page):
    assert broken_links(ROOT / page) == []


def test_a_broken_one_would_be_found(tmp_path):
    text = "## `run`, again\n[a](#run-again) [b](#walk) ![c](gone.svg) [`d`](page.md#run)\n"
    (tmp_path / "page.md").write_text(text)

    assert broken_links(tmp_path / "page.md") == ["#walk", "gone.svg", "page.md#run"]


def test_the_readme_leads_to_every_page():
    linked = {target.partition("#")[0] for target in links(ROOT / "README.md")}

    assert {page for page in PAGES if page.startswith("docs/")} - linked == set()


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference(), "run `make schemas`"


def test_the_reference_has_a_table_for_each_kind_of_map():
    tables = [re.findall(r"^\| \[?`(\w+)`", part, re.M) for part in reference().split("\n#")]
    models = {
        each
        for module in (
            system,
            linux_side,
            board,
            devices,
            buses,
            channels,
            regions,
            networks,
            supervision,
            labels,
            periodic,
            u_boot,
        )
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, BaseModel)
    }
    whole = [each for each in models if not models & set(each.__subclasses__())]
    whole.append(linux_side.Repository)  # a description has them, and so has a board
    whole.append(networks.LinuxShare)  # an enclave's share has these keys and more

    assert sorted(filter(None, tables)) == sorted(list(each.model_fields) for each in whole)


def table_rows(text):
    rows = re.findall(r"^\| (.*) \|$", text, re.M)
    return [re.split(r" (?<!\\)\| ", row) for row in rows]


def documented_options():
    """A table of options is for the commands in its heading, or in its second column."""
    found = {}
    for section in (ROOT / "docs/commands.md").read_text().replace("\n###", "\n##").split("\n## "):
        heading = section.partition("\n")[0]
        for first, second, *_ in table_rows(section):
            if option := re.match(r"`(?:-\w, )?(--[\w-]+)", first):
                for command in re.findall(r"`([\w ]+)`", heading if "`" in heading else second):
                    found[command, option[1]] = first
    return found


def every_command(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from every_command(command, f"{prefix}{name} ")


def test_the_page_of_commands_has_each_one_and_no_other():
    overview = (ROOT / "docs/commands.md").read_text().partition("\n## ")[0]

    assert sorted(re.findall(r"^\| `(\w+)", overview, re.M)) == sorted(COMMANDS)


def test_it_has_each_option_with_its_choices_and_no_other():
    documented = documented_options()
    real = {
        (name, max(option.opts, key=len)): option
        for name, command in every_command(main)
        for option in command.params
        if isinstance(option, click.Option)
    }

    assert documented.keys() == real.keys()
    for key, option in real.items():
        choices = () if option.metavar else getattr(option.type, "choices", ())
        words = re.findall(r"[\w-]+", documented[key])
        assert {*option.opts, *choices} <= set(words), key
