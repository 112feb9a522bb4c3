"""The compiler flags that a description may give an enclave."""

import re
from typing import Annotated

from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.model.fields import Scalar

CFLAG_UNUSABLE = Rule(
    "cflag-unusable",
    "An entry of `cflags` is not one flag that both builders can use.",
    "Each entry reaches the compiler as one word. Ringmaster decides the files, the paths, the "
    "linking and the probes of the stack, so that the program is the same on any machine and its "
    "stack can't step over the guard page.",
    "use a flag that starts with `-D`, `-U`, `-O`, `-W`, `-f`, `-m`, `-g`, `-std=`, `-pedantic` or "
    "`-include`",
    "enclaves:\n  a: {cflags: [-O2 -DFAST]}",
)

_USABLE = r"-(D\w[^\n]*|U\w+|O\w*|[Wfmg][\w=+.,-]*|std=[\w+]+|pedantic(-errors)?|w|include\S+)"
# In order: the first that matches gives the advice.
_ADVICE = {
    r"-I.*|-i(system|quote|dirafter).*": "name the folder under `include_paths`",
    r"-include(\s.*)?": "write it with no space, as `-includeconfig.h`",
    r"-l.*|-L.*|-Wl,.*": "see `libraries`, or link it yourself and name the result as `binary`",
    r"-W[ap],.*|-fplugin.*|-fsyntax-only": CFLAG_UNUSABLE.remedy,
    r"-fno-stack-clash-protection": "remove it: a large frame could then overwrite the heap",
    r"-[DU](\s.*)?": "write it with no space, as `-DGAIN=3`",
    r"""[^"']*\s-[A-Za-z].*""": "give each flag an entry of its own, as in `[-O2, -DGAIN=3]`",
    r"[^-].*": "start it with `-`; if it is the rest of a flag with a comma, put that in quotes",
}


def _cflag(text: str) -> str:
    advice = next((_ADVICE[form] for form in _ADVICE if re.fullmatch(form, text)), None)
    if advice or "\0" in text or not re.fullmatch(_USABLE, text):
        raise BadInput(CFLAG_UNUSABLE, f"`{text}` can't be used as a flag", advice or "")
    return text


CFlag = Annotated[str, Scalar(_cflag, {"type": "string", "pattern": f"^{_USABLE}$"})]
