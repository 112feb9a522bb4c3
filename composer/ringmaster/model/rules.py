"""The rules about the shape of descriptions and boards."""

from ringmaster.base.diagnostics import Rule

TODO = "TODO"  # in a board file, a value that a person has yet to decide

UNKNOWN_KEY = Rule(
    "unknown-key",
    "A key has no meaning where it stands.",
    "Passing over a misspelt `deadline` would prove the wrong system.",
    "correct its spelling or its indentation",
    "enclaves:\n  a: {dealine: 5ms}",
)
MISSING_KEY = Rule(
    "missing-key",
    "A required key is absent or blank.",
    "A system needs `format`, `name` and `board`. An enclave needs `budget`, and `period`, `rate` "
    "or `parent`; except for `schedule`, it also needs `memory`, and `source` or `recipe`.",
    "add it, here or in an included file",
    "enclaves:\n  a: {budget: }",
)
KEYS_CONFLICT = Rule(
    "keys-conflict",
    "Two keys that exclude each other are both given.",
    "`rate` is another way to write `period`, and `binary` takes the place of `source`. An enclave "
    "with a `parent` runs when and where that one does, so it has no `core`, `period`, `rate`, "
    "`deadline`, `priority`, `start`, `on_fault`, `on_exit`, `restart` or `interrupts`. Maps "
    "merge, so one key may come from an included file.",
    "keep one of them; to drop an inherited one, write `period: null` or `rate: null`",
    "enclaves:\n  a: {period: 10ms, rate: 100Hz}",
)
UNKNOWN_FORMAT = Rule(
    "unknown-format",
    "A file has a `format` that this release can't read.",
    "What looks wrong in a newer format may be right, so nothing else is reported.",
    "upgrade Ringmaster",
    "format: 2",
)
UNKNOWN_CHOICE = Rule(
    "unknown-choice",
    "A value is not one of the words that its key takes.",
    "The words are in lower case.",
    "use one of those that the message lists",
    "scheduler: rms",
)
OUT_OF_RANGE = Rule(
    "out-of-range",
    "A number is too small or too large.",
    "A time lies between 1ns and a day. An enclave addresses 256MiB of its own, and a board's "
    "ranges end below 64GiB, so no sum of addresses can wrap around.",
    "use a value in the range that the message gives",
    "enclaves:\n  a: {period: 0ms}",
)
BAD_NAME = Rule(
    "bad-name",
    "A name has characters that it can't have.",
    "Names become parts of file, recipe and make names, which have no way to quote a symbol. "
    "Arguments, variables' values and source paths may hold any text.",
    "use the characters that the message lists",
    "name: $(reboot)",
)
BAD_TEXT = Rule(
    "bad-text",
    "Text holds a NUL character.",
    "A C string would end there.",
    "remove it",
    'enclaves:\n  a: {args: ["\\0"]}',
)
BAD_PATH = Rule(
    "bad-path",
    "A path in Linux's file system is not whole and plain.",
    "It starts at `/`. It may have spaces, symbols and any letters, but systemd has no way to "
    "write a backslash, a control character or a space at the end.",
    "write the whole path, such as `/var/lib/logger`, `/dev/console` or `/dev/null`; in `files`, "
    "the image's path comes first",
    "linux:\n  files: {etc/base.yaml: base.yaml}",
)
BAD_PORT = Rule(
    "bad-port",
    "An entry of `connect` or `listen` is neither a protocol and a port, nor a path.",
    "A proxy is held to TCP and UDP ports, by number. Hosts and addresses are not limited.",
    "write it as `tcp/443`, `udp/14550`, `tcp/any` or `/run/app/socket`",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {connect: [443]}",
)
UNKNOWN_BOARD = Rule(
    "unknown-board",
    "`board` names no built-in board.",
    "A value with a `/` or a `.` is the path of a board file. Any other is a built-in board.",
    "name a built-in board, or give the path of a board file",
    "board: qemu_virt",
)
UNDECIDED = Rule(
    "undecided",
    f"A board file still has a value that is `{TODO}`.",
    "`ringmaster board import` writes that wherever a device tree can't tell. The board file is "
    "trusted, so nothing is assumed in its place. In a description, the word is ordinary text.",
    "decide it; in a draft, the comment above it or above its section says how",
    f"isolation: {TODO}",
    "board",
)
