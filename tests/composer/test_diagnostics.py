"""One small mistake at a time. `^` marks where its one diagnostic must point."""

import pytest

from ringmaster.model.system import Enclave
from support import ROOT

HEAD = "format: 1\nname: t\nboard: qemu-virt\n"
BOARD = (ROOT / "boards/qemu-virt.yaml").read_text()
DEFAULTS = {"source": "p", "period": "10ms", "budget": "1ms", "memory": "64KiB"}


def entry(name="a", **settings):
    pairs = (f"    {k}: {v}\n" for k, v in (DEFAULTS | settings).items() if v is not None)
    return f"  {name}:\n{''.join(pairs)}"


def system(*entries, top="", **settings):
    return f"{HEAD}{top}enclaves:\n{''.join(entries) or entry(**settings)}"


def place_of_mark(text):
    lines = text.partition("^")[0].split("\n")
    return len(lines), len(lines[-1]) + 1


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 5)
)

MISTAKES = [
    ("yaml-syntax", "tab", HEAD + "enclaves:\n^\ta: {}\n"),
    ("yaml-syntax", "not valid YAML", HEAD + "scheduler: a^: b\n"),
    ("yaml-syntax", "must follow the colon", HEAD.replace("format: ", "format:^\xa0")),
    ("yaml-syntax", "must follow the colon", system().replace("budget: ", "budget:^")),
    ("yaml-syntax", "control character", HEAD + "scheduler: é^\x07\n"),
    ("yaml-syntax", "line up", system().replace("    budget", "     ^budget")),
    ("yaml-syntax", "line up", system().replace("    budget", "   ^budget")),
    ("yaml-syntax", "no finished anchor", "--- &a\n---\nformat: ^*a\n"),
    ("yaml-syntax", "second document", HEAD + "---\n^name: u\n"),
    ("yaml-syntax", "quotes", system(args="[^*glob]")),
    ("yaml-syntax", "quotes", system(args="[^!not x]")),
    ("yaml-syntax", "no finished anchor", HEAD + "linux: &a [^*a]\n"),
    ("yaml-syntax", "means nothing", system(args="^!!python/tuple [a]")),
    ("yaml-syntax", "whole new list", system(args="[^!remove x]")),
    ("input-too-large", "nested", HEAD + "linux: " + "[" * 32 + "^" + "[" * 500),
    ("input-too-large", "expands", BOMB + "b: [^*a4]\n"),
    ("repeated-key", "`name`", HEAD + "^name: u\n"),
    ("wrong-type", "map of keys", "^- a\n"),
    ("wrong-type", "a list", system(args="^--gain 1.5")),
    ("wrong-type", "single value", system(args="[^{a: b}]")),
    ("wrong-type", "a map", HEAD + "enclaves:\n  ^a:\n"),
    ("wrong-type", "indent it further", system() + "  ^core: 1\n"),
    ("wrong-type", "under `a`", system().replace("    ", "  ").replace("source", "^source")),
    ("wrong-type", "indent it less", system() + "  ^linux:\n    reserve: []\n"),
    ("wrong-type", "new entry", HEAD + "linux:\n reserve:\n - core: 0\n - ^rate: 1Hz\n"),
    ("wrong-type", "board file", BOARD.replace("format:", "^format:")),
    ("unknown-key", "entry of its own", system(**{"^nav": "{period: 1s, budget: 1ms}"})),
    ("unknown-key", "`x-`", HEAD + "^defaults: &d {rate: 1Hz}\n"),
    ("unknown-unit", "`50Hz`", system(period=None, rate="^50hz")),
    ("unknown-unit", "`rate`", system(period="^100Hz")),
    ("bad-number", "`104KiB`", system(memory="^0.1MiB")),
    ("repeated-key", "join them", system() + "^enclaves:\n" + entry("b")),
    ("source-missing", "the folder `p`", system(source="^pp")),
    ("memory-too-small", "error", system(stack="^4KiB")),
    ("memory-too-small", "error", system(stack="^1MiB")),
    ("not-aligned", "error", system(stack="^9000")),
    *(("key-in-env", "error", system(env=f"{{^{key}: x}}")) for key in Enclave.model_fields),
    ("variable-suspect", "warning", system(env="{PINS: 1,^2}")),
    ("variable-suspect", "warning", system(env="{'core': 1, EMPTY: , ^LOG:info}")),
    ("variable-suspect", "warning", system(env="{RINGMASTER_TIMEOUT_US: ^5ms}")),
    ("variable-suspect", "warning", system(env="{RINGMASTER_POOL_SIZE: ^1.5MiB}")),
    ("variable-suspect", "warning", system(env="{RINGMASTER_CALENDAR: ^Linux}")),
    ("wrong-type", "no `- `", HEAD + "^enclaves:\n  - name: a\n"),
    ("wrong-type", "list of paths", HEAD + "include: ^base.yaml\n"),
    ("unknown-key", "did you mean `budget`", system(budget=None, **{"^budegt": "1ms"})),
    ("unknown-key", "choose from", HEAD + "^colour: red\n"),
    ("unknown-key", "did you mean `period`", system(period=None, **{"^peroid": "9ms"})),
    ("unknown-key", "did you mean `budget`", system(budget=None, **{"^wcet": "1ms"})),
    ("unknown-key", "`priority`", system(entry(priority=1), entry("b", **{"^priorty": 2}))),
    ("unknown-key", "space after", HEAD + "linux: {reserve: [{^budget:1ms, period: 1s}]}"),
    ("missing-key", "no keys", "^# nothing yet\n"),
    ("missing-key", "`memory` is missing", system(entry("^a", memory=None))),
    ("missing-key", "`period`", system(entry("^a", period=None))),
    ("missing-key", "has no value", HEAD.replace("name: t", "^name:")),
    ("keys-conflict", "`rate`", system(**{"^rate": "100Hz"})),
    ("unknown-format", "upgrade", "format: ^2\nfuture: key\n"),
    ("unknown-choice", "did you mean `edf`", HEAD + "scheduler: ^EDF\n"),
    ("missing-unit", "2.5ms", system(period="^10")),
    ("unknown-unit", "`1MiB`", system(memory="^1MB")),
    ("unknown-unit", "ns, us", system(period="^10 min")),
    ("bad-number", "comma", system(budget="^0,5ms")),
    ("bad-number", "comma", HEAD + "linux: {reserve: [{budget: ^0,5ms, period: 1s}]}"),
    ("bad-number", "or `auto`", system(core="^any")),
    (
        "bad-number",
        "whole number",
        HEAD + "linux: {reserve: [{core: ^auto, budget: 1s, rate: 1Hz}]}",
    ),
    ("bad-number", "whole number of ns", system(budget="^0.5ns")),
    ("bad-number", "whole number", system(core="^first")),
    ("out-of-range", "1ns", system(period="^0ms")),
    ("out-of-range", "0Hz", system(period=None, rate="^0Hz")),
    ("bad-name", "ASCII", system(entry("^a b"))),
    ("bad-name", "without `=`", system(env="{^A=B: c}")),
    ("bad-text", "NUL", system(args='[^"\\0"]')),
    ("file-unreadable", "nowhere.yaml", HEAD + "include: [^nowhere.yaml]\n"),
    ("file-unreadable", "nowhere.yaml", HEAD.replace("qemu-virt", "^nowhere.yaml")),
    ("include-cycle", "itself", HEAD + "include: [^system.yaml]\n"),
    ("unknown-board", "`qemu-virt`", HEAD.replace("qemu-virt", "^qemu_virt")),
    ("name-reserved", "warning", system(entry("^proxy", shared_memory="12KiB"))),
    ("names-collide", "`a-b`", system(entry("a_b"), entry("^A-b"))),
    ("source-missing", "not a folder", system(source="^p/main.c")),
    ("source-missing", "not a folder", system(source="^" + "x" * 5000)),
    ("source-empty", "no C file", system(source=f"^{ROOT / 'boards'}")),
    (
        "shared-memory-too-small",
        "32KiB",
        system(runtime="posix", memory="1MiB", shared_memory="^28KiB"),
    ),
    ("memory-too-small", "124KiB", system(runtime="posix", memory="^120KiB")),
    ("start-needs-proxy", "shared_memory", system(start="^proxy")),
    ("arguments-too-long", "4096", system(**{"^args": f"[{'x' * 4096}]"})),
    ("memory-too-small", "32KiB", system(memory="^64")),
    ("shared-memory-too-small", "12KiB", system(shared_memory="^8KiB")),
    ("not-aligned", "`68KiB`", system(memory="^65KiB")),
    ("secure-memory-exceeded", "15MiB", system(memory="^15MiB")),
    ("secure-memory-exceeded", "page tables", system(memory="^14.5MiB", shared_memory="90MiB")),
    ("shared-memory-exceeded", "512MiB", system(shared_memory="^600MiB")),
    ("shared-memory-exceeded", "512MiB", system(shared_memory="^600GiB")),
    ("unknown-device", "did you mean `uart1`", system(devices="[^uart2]")),
    ("device-not-secure", "uart1, gpio1", system(devices="[^uart0]")),
    (
        "device-owned-twice",
        "and here by `a`",
        system(entry(devices="[uart1]"), entry("b", devices="[gpio1, ^uart1]")),
    ),
    ("unknown-core", "0 to 1", system(core="^2")),
    ("deadline-after-period", "10ms", system(deadline="^11ms")),
    ("budget-over-deadline", "deadline", system(budget="^2ms", deadline="1ms")),
    ("budget-too-small", "50us", system(budget="^1us")),
    ("priority-missing", "`b`", system(entry(priority=1), entry("^b"))),
    ("priority-missing", "nor has", system(entry(priority=1), entry("^b"), entry("c"))),
    ("priority-shared", "core 0", system(entry(priority=1), entry("b", priority="^1"))),
    ("priority-ignored", "warning", system(top="scheduler: edf\n", priority="^1")),
    ("deadline-missed", "with overheads", system(deadline="^1ms")),
    ("deadline-missed", "`b`", system(entry(budget="6ms"), entry("b", budget="^5ms"))),
    (
        "deadline-missed",
        "core 0",
        system(entry(budget="^6ms"), entry("b", budget="5ms"), top="scheduler: edf\n"),
    ),
    ("linux-starved", "5%", system(budget="^9.6ms")),
    ("linux-starved", "linux.reserve", system(budget="^3s", period="10s")),
]


@pytest.mark.parametrize(
    ("rule", "words", "text"), MISTAKES, ids=[f"{n}-{m[0]}" for n, m in enumerate(MISTAKES)]
)
def test_a_mistake_in_a_description(check, rule, words, text):
    verdict = check(text.replace("^", ""))

    (diagnostic,) = verdict.diagnostics
    assert diagnostic.rule == rule
    assert (diagnostic.at.span.line, diagnostic.at.span.column) == place_of_mark(text)
    assert words in diagnostic.as_text()
    assert verdict.ok == (words == "warning")


@pytest.mark.parametrize(
    ("rule", "right", "wrong"),
    [
        ("ranges-overlap", "secure: {base: 0x0e100000", "^secure: {base: 0x40100000"),
        (
            "not-aligned",
            "uart1: {driver: pl011, base: 0x09040000",
            "^uart1: {driver: pl011, base: 0x09040010",
        ),
        ("out-of-range", "secure: {base: 0x0e100000", "^secure: {base: 0x2000000000"),
        ("outside-ram", "0x60000000", "^0x20000000"),
        ("not-aligned", "0x60000000", "^0x60001000"),
        ("console-not-secure", "secure_console: uart1", "secure_console: ^uart0"),
        ("interrupt-owned-twice", "232", "^40"),
        ("unknown-key", "cores: 2", "^core: 2"),
        ("wrong-type", "33, secure: false", "33, secure: ^maybe"),
        ("images-overlap", "0x60000000", "^0x40000000"),
        ("board-differs", "0x0e100000, size: 15MiB", "^0x0e200000, size: 14MiB"),
        ("board-differs", "size: 15MiB", "size: ^16MiB"),
        ("board-differs", "QEMU_GICV3", "^QEMU_GICV2"),
        ("board-differs", "232", "^1000"),
        ("board-differs", "0x40000000, size: 1MiB", "0x40000000, size: ^0"),
        ("out-of-range", "gpio1: {", "^gpio1: {size: 256, "),
        ("keys-conflict", "redistributors:", "^cpu_interface:"),
        (
            "missing-key",
            "gic:\n  version: 3\n  distributor: 0x08000000\n  r",
            "^gic:\n  version: 2\n  distributor: 0x08000000\n#",
        ),
        ("images-overlap", "0x68000000", "^0x60000000"),
        ("outside-ram", "device_tree: {base: 0x4", "^device_tree: {base: 0x2"),
        ("option-reserved", "options: {", "options: {^DEBUG: 1, "),
        ("bad-name", "platform: qemu", "platform: ^$(reboot)"),
    ],
)
def test_a_mistake_in_a_board(check, rule, right, wrong):
    board = BOARD.replace(right, wrong)
    if rule != "board-differs":
        board = board.replace("qemu: {machine", "# {machine")

    verdict = check(HEAD.replace("qemu-virt", "board.yaml"), board=board.replace("^", ""))

    (diagnostic,) = verdict.diagnostics
    span = diagnostic.at.span
    assert (diagnostic.rule, span.file.name) == (rule, "board.yaml")
    assert (span.line, span.column) == place_of_mark(board)


def test_text_in_another_encoding_is_refused_at_its_place(check):
    (diagnostic,) = check((HEAD + "# café\n").encode("latin-1")).diagnostics

    assert (diagnostic.rule, diagnostic.at.span.line, diagnostic.at.span.column) == (
        "not-utf8",
        4,
        6,
    )


def test_the_table_of_enclaves_is_limited(check):
    entries = [entry(f"e{n}", period="10s", budget="50us", memory="32KiB") for n in range(256)]

    assert [each.rule for each in check(system(*entries)).diagnostics] == ["too-many-enclaves"]
    assert check(system(*entries[1:])).ok


def test_one_run_reports_independent_faults(check):
    verdict = check(system(entry(devices="[uart0]", memory="1KiB"), entry("b", budget="9.5ms")))

    assert [each.rule for each in verdict.diagnostics] == [
        "memory-too-small",
        "device-not-secure",
        "deadline-missed",
    ]


def test_a_fault_across_files_shows_both_places(check, tmp_path):
    base = system(entry("planner", devices="[uart1]"))
    text = "include: [base.yaml]\nenclaves:\n" + entry("logger", devices="[uart1]")

    (diagnostic,) = check(text, base=base).diagnostics

    assert diagnostic.as_text().replace(f"{tmp_path}/", "") == (
        "error[device-owned-twice]: uart1 has two owners\n"
        "  --> system.yaml:8:15\n"
        " 8 |     devices: [uart1]\n"
        "   |               ^^^^^ claimed here by `logger`\n"
        "  --> base.yaml:10:15\n"
        "10 |     devices: [uart1]\n"
        "   |               ----- and here by `planner`\n"
        "help: give it to one enclave"
    )


def test_sources_that_cannot_be_copied_faithfully_are_refused(check, tmp_path):
    def rules_broken():
        return [each.rule for each in check(system()).diagnostics]

    (tmp_path / "p/old.h").symlink_to("nowhere")
    assert rules_broken() == ["source-unreadable"]

    (tmp_path / "p/old.h").unlink()
    (tmp_path / "p/old.h").write_text(f'#include "{ROOT}/sdk/include/ringmaster.h"')
    assert rules_broken() == ["include-outside"]

    (tmp_path / "p/old.h").write_text("")
    (tmp_path / "library/src").mkdir(parents=True)
    (tmp_path / "library/old.h").touch()
    (tmp_path / "library/src/lib.c").write_text('#include "../old.h"')
    (tmp_path / "p/lib").symlink_to("../library/src")
    assert rules_broken() == ["include-ambiguous"]
