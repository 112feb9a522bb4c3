"""The kernel as the cross compiler builds it: its stacks suffice, and it stays small."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import HELLO, ROOT, composed

SECURE_OS = ROOT / "secure-os"
MOST_LINES = 10_000
WORK_MAIN = "kernel/work.c:work_main"
NODE = re.compile(
    r'node: { title: "([^"]+)" label: "[^"]*\\n(\S+):(\d+):\d+\\n(\d+) bytes \((.+)\)"'
)
EDGE = re.compile(r'edge: { sourcename: "([^"]+)" targetname: "([^"]+)"(?: label: "([^"]+)")?')
# Any reference but a branch, or the PREL32 of an unwind table.
ADDRESS_TAKEN = re.compile(
    r"R_AARCH64_(?!CALL26|JUMP26|PREL32)\w+ +\w+ (?:\.text\.)?([\w.]+) \+ 0$", re.M
)


def constant(file, name):
    return int(re.search(rf"#define {name} +(\d+)", (SECURE_OS / file).read_text())[1])


@pytest.fixture(scope="module")
def build(tmp_path_factory, mbedtls, with_every_feature):
    folder = tmp_path_factory.mktemp("kernel")
    return compiled(with_every_feature, folder, mbedtls)


def compiled(description, folder, mbedtls):
    """Every object but the enclaves' images."""
    config = composed(description, folder / "composed") / "secure-os"
    rule = "objects: $$(filter-out %/images.o,$$(OBJECTS))"
    subprocess.run(
        [
            *("make", "-s", "-j2", f"--eval=.SECONDEXPANSION:\n{rule}", "objects"),
            *("CC=aarch64-linux-gnu-gcc", "CFLAGS=-fcallgraph-info=su"),
            *(f"O={folder}", f"CONFIG={config}", f"MBEDTLS={mbedtls}"),
        ],
        cwd=SECURE_OS,
        check=True,
    )
    return folder


@dataclass(frozen=True)
class Function:
    file: str
    frame: int
    kind: str = "static"
    line: int = 0


def source_line(file, line):
    return (SECURE_OS / file).read_text().splitlines()[int(line) - 1]


class CallGraph:
    def __init__(self, folder):
        graphs = "".join(path.read_text() for path in folder.rglob("*.ci"))
        # A trap from the context pushes two registers below this frame.
        entry_frame = constant("arch/aarch64/traps.S", "FRAME_SIZE") + 16
        self.functions = {
            "cpu_run_user": Function("traps.S", entry_frame),
            "fp_save": Function("fp.S", 0),
            "fp_load": Function("fp.S", 0),
        }
        for name, file, line, frame, kind in NODE.findall(graphs):
            self.functions[name] = Function(file, int(frame), kind, int(line))
        self.edges = EDGE.findall(graphs)

        listing = ["aarch64-linux-gnu-readelf", "--relocs", "--wide", *folder.rglob("*.o")]
        symbols = set(ADDRESS_TAKEN.findall(subprocess.check_output(listing, text=True)))
        taken = {name for name in self.functions if name.rpartition(":")[2] in symbols}
        self.drivers = {name for name in taken if self.functions[name].file.startswith("drivers/")}
        rest = taken - self.drivers - {WORK_MAIN, "interrupts_listen"}
        self.syscalls = {name for name in rest if "(struct enclave *" in self.signature(name)}
        self.work = rest - self.syscalls

    def signature(self, name):
        return source_line(self.functions[name].file, self.functions[name].line)

    def pointer_targets(self, place):
        """All that a call through a pointer could reach, by the kind of pointer."""
        file, line, _ = place.split(":")
        code = source_line(file, line)
        kinds = {
            "driver->": self.drivers,
            "->listen(": {"interrupts_listen"},
            "call->serve(": self.syscalls,
            "call->reschedule(": self.syscalls,
            "= function(": self.work,
        }
        targets = [name for text, names in kinds.items() if text in code for name in names]
        assert targets, f"{place} calls a kind of pointer that this test doesn't know"
        return targets

    def callees(self, caller):
        return {
            callee
            for source, target, place in self.edges
            if source == caller
            for callee in (self.pointer_targets(place) if target == "__indirect_call" else [target])
        }

    def deepest(self, name, callers=()):
        """The bytes of stack that a call can take, and the chain that takes them."""
        assert name not in callers, f"recursion: {' > '.join((*callers, name))}"
        below = (self.deepest(callee, (*callers, name)) for callee in self.callees(name))
        size, chain = max(below, default=(0, ()))
        return self.functions[name].frame + size, (name, *chain)


@pytest.fixture(scope="module")
def graph(build):
    return CallGraph(build)


def test_no_frame_has_a_dynamic_size(graph):
    assert {function.kind for function in graph.functions.values()} == {"static"}


def test_all_work_fits_its_stack_without_recursion(graph):
    size, chain = graph.deepest(WORK_MAIN)
    print(size, *chain)

    assert {
        "enclave_spawn",
        "random_draw",
        "attestation_sign",
        "kernel/report.c:print_report",
    } <= graph.work
    assert size <= constant("kernel/work.h", "WORK_STACK_SIZE"), chain


@pytest.mark.parametrize("entry", ["boot_map_kernel", "boot_core"])
def test_each_core_fits_its_stack_without_recursion(graph, entry):
    size, chain = graph.deepest(entry)
    # A trap in the kernel is reported from wherever it strikes.
    size += graph.deepest("cpu_unexpected_trap")[0]
    print(size, *chain)

    assert size <= 1 << constant("arch/aarch64/cpu.h", "STACK_SHIFT"), chain


def test_the_secure_os_stays_small(build):
    """All of secure-os/, and what it takes from abi/ and sdk/. Mbed TLS is not counted."""
    words = (word for path in build.rglob("*.d") for word in path.read_text().split())
    used = {(SECURE_OS / word).resolve() for word in words}
    borrowed = {path for path in used if {ROOT / "abi", ROOT / "sdk"} & set(path.parents)}
    own = {path for path in SECURE_OS.rglob("*") if SECURE_OS / "build" not in path.parents}
    lines = sum(path.read_bytes().count(b"\n") for path in filter(Path.is_file, own | borrowed))
    print(lines, "lines")

    assert ROOT / "sdk/libc/string.c" in borrowed
    assert lines <= MOST_LINES


def test_a_system_has_no_code_of_a_feature_that_it_leaves_out(build, tmp_path, mbedtls):
    def features_in(folder):
        listing = subprocess.check_output(["aarch64-linux-gnu-nm", *folder.rglob("*.o")], text=True)
        return {name for name in features if f" {name}_" in listing}

    features = {"p256", *(path.stem for path in SECURE_OS.glob("features/*.c"))}
    assert features_in(build) == features
    assert features_in(compiled(HELLO, tmp_path, mbedtls)) == set()
