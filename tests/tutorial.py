"""Follows a tutorial as a reader does.

A `console` block is run, and holds the output, in which `...` stands for any text. A block that
follows "`PATH`:" is that file's new content.
"""

import doctest
import re
import subprocess

from support import ROOT

BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)


def follow(folder, page="tutorial.md", **options):
    """Returns the folder in which it ends. `options` are for each process."""

    def run(command, text=""):
        streams = {"input": text, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, shell=True, cwd=folder, text=True, **streams, **options)

    installing, *blocks = BLOCK.findall((ROOT / "docs" / page).read_text())
    assert installing[1] == "sh"
    for name, language, text in blocks:
        if language != "console":
            assert name, f"this block is neither run nor written:\n{text}"
            assert run(f"mkdir -p $(dirname {name}) && cat >{name}", text).returncode == 0
            continue
        for command, shown in COMMAND.findall(text):
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
            else:
                compare(command, shown, run(command))
    return folder


def compare(command, shown, result):
    printed, report = result.stdout, f"$ {command}\n{result.stdout}"
    if re.search(
        " drill| profile", command
    ):  # figures move with Debian's kernel, but a 0 must stay one
        shown, printed = (re.sub(r"[\d.]*[1-9][\d.]*", "N", text) for text in (shown, printed))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), report
    assert result.returncode == ("error[" in shown), report
