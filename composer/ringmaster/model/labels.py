"""The labels of what is neither an enclave nor a channel."""

from ringmaster.model.fields import Section, Text, optional
from ringmaster.model.linux_side import LinuxPath, Tags


class Labels(Section):
    """What a device or a path holds, and demands."""

    secrecy: Tags = optional(
        (), "The secrets that come out of it, and the only ones that may go in."
    )
    integrity: Tags = optional((), "Its tags of trust. Whoever can write to it must have them too.")


class Labelling(Section):
    """A device that is left out is public and untrusted, as Linux is."""

    devices: dict[Text, Labels] = optional({}, "By the board's names.")
    paths: dict[LinuxPath, Labels] = optional(
        {}, "Files and folders of Linux, which limit the proxies and services given them."
    )
