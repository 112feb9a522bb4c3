"""The labels of what is neither an enclave nor a channel."""

from pydantic import Field

from ringmaster.model.fields import Name, Section, Text
from ringmaster.model.linux_side import LinuxPath

Tags = tuple[Name, ...]


class Labels(Section):
    """What a device or a path holds, and demands."""

    secrecy: Tags = Field(
        default=(), description="The secrets that come out of it, and the only ones that may go in."
    )
    integrity: Tags = Field(
        default=(), description="Its tags of trust. Whoever can write to it must have them too."
    )


class Labelling(Section):
    """A device that is left out is public and untrusted, as Linux is."""

    devices: dict[Text, Labels] = Field(default={}, description="By the board's names.")
    paths: dict[LinuxPath, Labels] = Field(
        default={}, description="Files and folders of Linux, which limit the proxies given them."
    )
