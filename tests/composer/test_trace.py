"""What a trace makes of the plugin's records, and of its file. tests/boot has real runs."""

import os
import re
import resource
import shutil

import pytest

from ringmaster import compiler
from ringmaster.base.errors import RingmasterError
from ringmaster.compiler import make_plan
from ringmaster.tools.trace.file import TraceFile, check_writable
from ringmaster.tools.trace.perfetto import Packets
from ringmaster.tools.trace.records import Account, Kind, Record
from ringmaster.tools.trace.timeline import Timeline
from support import HELLO, ROOT, enclave, ringmaster, write_system
from traces import Tracks, read_trace

TICK = 16
MS = 1_000_000


class Core:
    """Plays core 0, with one enclave of 2ms in 10ms. Times are milliseconds."""

    def __init__(self, folder, name="a"):
        system = write_system(folder, {name: enclave(budget="2ms", deadline="5ms")})
        self.plan = make_plan(compiler.check(system))
        self.timeline = Timeline(self.plan, lambda *_: 'a "line"\n\udcff')

    def send(self, kind, *values, task=0):
        self.timeline.add(Record(kind, 0, task, values))

    def at(self, kind, time, task=0):
        self.send(kind, round(time * MS / TICK), task=task)

    def account(self, release, response=0, **counts):
        ticks = {"release": release * MS // TICK, "last_response": response * MS // TICK}
        self.send(Kind.TASK, *Account(**ticks, **counts))

    def start_job(self, time, release, **counts):
        self.at(Kind.DECISION, time)
        self.account(release, is_ready=True, **counts)
        self.at(Kind.SLICE, time)

    def finish(self):
        self.timeline.finish()
        return Tracks(self.timeline.packets.take())


@pytest.fixture
def core(tmp_path):
    return Core(tmp_path)


def spans(events):
    return [(each.name, each.start / MS, each.end / MS) for each in events]


def test_a_job_that_ends_late_is_a_miss_at_its_deadline(core):
    core.start_job(16, release=10)
    core.at(Kind.CHARGE, 18)
    core.at(Kind.DECISION, 18)
    core.account(10, response=8, jobs=1, overruns=1, misses=1)
    trace = core.finish()

    (job,) = trace.on("a: jobs")
    bound = core.plan.cores[0][0].bound
    assert spans([job]) == [("miss", 10, 18)]
    assert job.details == {
        "response_ns": 8 * MS,
        "bound_ns": bound,
        "deadline_ns": 5 * MS,
        "ran_ns": 2 * MS,
        "budget_ns": 2 * MS,
    }
    assert [(each.name, each.start / MS) for each in trace.on("a: events")] == [
        *(("release", 10), ("deadline miss", 15), ("bound exceeded", 18), ("budget overrun", 18)),
    ]
    assert trace.points == {"a: response": [(18 * MS, 8 * MS)], "a: bound": [(0, bound)]}
    axes = {trace.descriptors[name].counter.y_axis_share_key for name in trace.points}
    assert axes == {"a"}


def test_a_dropped_job_and_lost_periods_are_all_counted(core):
    core.start_job(10, release=10)
    core.at(Kind.CHARGE, 11)
    core.start_job(42, release=40, response=32, jobs=1, misses=3)
    core.at(Kind.DECISION, 43)
    trace = core.finish()

    assert spans(trace.on("a: jobs")) == [("miss", 10, 42), ("unfinished", 42, 43)]
    assert trace.times("a: events", "release") == [10 * MS, 40 * MS]
    assert [each.details for each in trace.on("a: events", "periods lost")] == [{"count": 2}]
    assert core.timeline.counts()["deadline miss"] == 3


@pytest.mark.parametrize(
    ("last", "names"),
    [
        pytest.param({"overruns": 2, "excused": 2}, ["start-up", "start-up", "job"], id="waits"),
        pytest.param({"overruns": 3}, ["overrun"] * 3, id="takes too long"),
        pytest.param({"overruns": 3, "undecided": 3}, ["start-up"] * 3, id="is not over"),
    ],
)
def test_the_kernel_decides_later_whether_start_up_has_overrun(core, last, names):
    counts = {}
    for job, after in enumerate([{"overruns": n, "undecided": n} for n in (1, 2)] + [last]):
        core.start_job(10 * job, release=10 * job, **counts)
        core.at(Kind.DECISION, 10 * job + 2)
        core.account(10 * job, response=2, **(counts := {"jobs": job + 1, **after}))
    trace = core.finish()

    assert spans(trace.on("a: jobs")) == [(x, 10 * n, 10 * n + 2) for n, x in enumerate(names)]
    overruns = [job.end for job in trace.on("a: jobs", "overrun")]
    assert trace.times("a: events", "budget overrun") == overruns
    assert core.timeline.counts()["budget overrun"] == len(overruns)


def test_a_job_of_a_killed_child_has_no_response(core):
    core.start_job(10, release=10)
    core.at(Kind.DECISION, 11)
    core.account(10)
    trace = core.finish()

    assert spans(trace.on("a: jobs")) == [("abandoned", 10, 11)]
    assert trace.points["a: response"] == []


def test_a_core_is_idle_while_linux_is_not_on_it(core):
    core.at(Kind.DECISION, 0)
    core.at(Kind.SLICE, 0, task=-1)
    for until in (5, 10, 15, 505, 510):
        core.at(Kind.IDLE, until)
    core.at(Kind.DECISION, 510)

    assert spans(core.finish().on("core 0")) == [
        *(("[idle]", 0, 15), ("[Linux]", 15, 495), ("[idle]", 495, 510)),
    ]


def test_the_kernels_own_polling_is_not_taken_for_linux(core):
    source = (ROOT / "secure-os/kernel/run.c").read_text()
    poll = int(re.search(r"#define POLL_US (\d+)", source)[1]) / 1000 + 0.1
    core.at(Kind.SLICE, 0, task=-1)
    for look in range(1, 5):
        core.at(Kind.IDLE, look * poll)
    core.at(Kind.DECISION, 4 * poll)

    assert [each.name for each in core.finish().on("core 0")] == ["[idle]"]


@pytest.mark.parametrize("name", ["Linux", "idle", "007", "a:b.c-d"])
def test_names_and_lines_stay_text(tmp_path, name):
    core = Core(tmp_path, name)
    core.start_job(0, release=0)
    core.at(Kind.CHARGE, 1)
    core.send(Kind.STOP, True, 0, 2**64 - 4, 0)
    core.send(Kind.STOP, False, 2**64 - 3, 0, 0)
    trace = core.finish()

    assert [(each.name, each.category) for each in trace.on("core 0")] == [(name, "enclave")]
    assert [each.details for each in trace.on(f"{name}: events")[1:]] == [
        {"pc": "0xfffffffffffffffc", "at": 'a "line"\n?'},
        {"status": -3},
    ]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("missing/run.pftrace", "No such file or directory"),
        ("notes.txt/run.pftrace", "Not a directory"),
        ("x" * 300, "File name too long"),
        ("-", "the consoles take standard output"),
        (".", "is a directory"),
        ("", "Is a directory"),
        ("notes.txt", "is not a trace that Ringmaster wrote"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_before_the_build(tmp_path, name, complaint):
    (tmp_path / "notes.txt").write_text("mine")

    result = ringmaster("run", HELLO, "--trace", name, cwd=tmp_path, timeout=60)

    assert result.returncode == 2
    assert complaint in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_missing_compiler_is_named_before_the_build(tmp_path):
    assert shutil.which("cc")

    result = ringmaster("run", HELLO, "--trace", "t", cwd=tmp_path, env={"PATH": str(tmp_path)})

    assert result.returncode == 2
    assert "cannot find cc\nhelp: sudo apt-get install gcc\n" in result.stderr
    assert not list(tmp_path.iterdir())


def test_an_earlier_trace_stays_until_there_is_a_new_one(tmp_path):
    path, packets = tmp_path / "run.pftrace", Packets()
    packets.track("earlier")
    path.write_bytes(packets.take())

    check_writable(path)
    file = TraceFile(path)
    assert list(read_trace(path).descriptors) == ["earlier"]
    file.append(Packets().take())
    file.close()
    assert not read_trace(path).descriptors


def test_a_pipe_with_no_reader_is_an_error(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(RingmasterError, match="cannot write the trace"):
        TraceFile(tmp_path / "pipe").append(Packets().take())


def test_a_full_disk_is_an_error_and_leaves_whole_packets(tmp_path):
    path, packets = tmp_path / "run.pftrace", Packets()
    file, limits = TraceFile(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    packets.track("fits")
    file.append(packets.take())
    packets.track("does not fit")

    resource.setrlimit(resource.RLIMIT_FSIZE, (file.size + 5, limits[1]))
    try:
        with pytest.raises(RingmasterError, match="cannot write the trace"):
            file.append(packets.take())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        file.close()

    assert list(read_trace(path).descriptors) == ["fits"]
