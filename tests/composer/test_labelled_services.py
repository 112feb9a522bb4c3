"""Services that are built from source, sandboxed and labelled."""

import json
import subprocess

import pytest

from ringmaster import compiler
from ringmaster.backends.quick_image import provenance
from ringmaster.backends.quick_image.dependencies import inputs_of
from ringmaster.backends.quick_image.lock import Pin
from support import EXAMPLES, HELLO, composed, enclave, ringmaster, write_program, write_system

EXAMPLE = EXAMPLES / "systems/services.yaml"
UUID = "8aaaf200-2450-11e4-abe2-0002a5d5c51b"
QUIET = {"console": False}
SECRET, TRUSTED = {"secrecy": ["s"]}, {"integrity": ["i"]}


def called(*callers, public=False, **settings):
    calls = {"uuid": UUID, "callers": list(callers), "public": public}
    return {"shared_memory": "32KiB", "calls": calls, **settings}


@pytest.fixture
def described(tmp_path):
    def write(services, enclaves=None, paths=None, **linux):
        linux["services"] = {
            name: ({} if "source" in each else {"command": ["sh"]}) | each
            for name, each in services.items()
        }
        given = {name: enclave(**each) for name, each in (enclaves or {}).items()}
        return write_system(tmp_path, given, linux=linux, labels={"paths": paths or {}})

    return write


@pytest.fixture
def found(described):
    """Each diagnostic's rule, with its path if it has one."""

    def check(*arguments, **linux):
        return [
            " ".join([each.rule, *(p["name"] or "Linux" for p in each.details.get("path", ()))])
            for each in compiler.check(described(*arguments, **linux)).diagnostics
        ]

    return check


@pytest.fixture
def planned(described):
    return lambda *arguments: compiler.make_plan(compiler.check(described(*arguments)))


def test_a_services_name_stands_for_its_program(planned, tmp_path):
    source = {"source": str(write_program(tmp_path / "ui", "int main(void) {}"))}
    services = {"My.ui": source, "again": {"command": ["My.ui", "-x"]}, "shell": {}}

    assert [each.command for each in planned(services).linux.services] == [
        ("/usr/libexec/ringmaster/my-ui",),
        ("/usr/libexec/ringmaster/my-ui", "-x"),
        ("sh",),
    ]


def test_only_a_folder_of_c_is_built(found, tmp_path):
    (write_program(tmp_path / "mixed", "") / "more.cpp").touch()

    assert found({"a": {"source": "mixed"}}) == ["service-not-c"]
    assert found({"a": {"source": "nowhere"}}) == ["source-missing"]
    assert found({"a": {"libraries": ["teec"]}}) == ["libraries-unusable"]


def test_the_bill_of_materials_has_what_the_services_bring():
    plan = compiler.make_plan(compiler.check(EXAMPLE))
    pins = {
        name: (Pin(package=name, architecture="arm64", version="1", sha256="0" * 64),)
        for name in inputs_of(plan)
    }
    parts = dict.fromkeys(("secure-os", "enclaves/keys", "services/web", "services/visitor"), "0")
    bill = provenance.bill_of_materials(provenance.manifest(plan, {}, parts, pins, None))
    needs = {each["ref"]: each["dependsOn"] for each in bill["dependencies"]}

    assert needs["part:services/web"] == ["teec", "glibc", "mbedtls"]
    assert {"teec", "glibc"}.isdisjoint(inputs_of(compiler.make_plan(compiler.check(HELLO))))


@pytest.mark.parametrize(
    ("service", "rule"),
    [
        ({"sandbox": {"connect": ["/run/a/socket"]}}, "bad-port"),
        ({"sandbox": {"read": [f"/srv/{n}" for n in range(64)]}}, "too-many"),
        ({"sandbox": {"listen": [f"tcp/{n + 1}" for n in range(65)]}}, "too-many"),
        ({"sandbox": {"tmp": "8GiB"}}, "tmp-exceeded"),
        ({"sandbox": {"read": ["/srv/*.txt"]}}, "bad-path"),
        ({"sandbox": {"write": ["/etc/passwd/a"]}}, "bad-path"),
        ({"sandbox": {"write": ["/var/log"]}}, "write-denied"),
        ({"declassify": ["s"]}, "right-unused"),
        ({"secrecy": [], "user": "root"}, "labelled-user-shared"),
    ],
)
def test_a_mistake_in_one_service(found, service, rule):
    assert found({"a": service}) == [rule]


def test_what_two_services_cannot_share(found):
    writer = {"sandbox": {"write": ["/srv/a"]}}

    assert found({"a": writer, "b": writer}) == ["write-denied"]
    assert found({"a": writer | {"user": "u"}, "b": writer | {"user": "u"}}) == []
    assert found({"a": {"secrecy": [], "user": "u"}, "b": {"user": "u"}}) == [
        "labelled-user-shared"
    ]
    assert found({"a": writer}, read_only=True) == ["read-only-root"]


@pytest.mark.parametrize(
    ("sandbox", "leaks", "is_tainted"),
    [
        ({}, False, False),
        ({"console": True}, True, False),
        ({"read": ["/srv/a"]}, False, True),
        ({"write": ["/srv/a"]}, True, True),
        ({"write": ["/tmp"]}, True, True),
        ({"connect": ["udp/53"]}, True, True),
        ({"listen": ["tcp/80"]}, True, True),
    ],
)
def test_each_way_between_a_service_and_linux(found, sandbox, leaks, is_tainted):
    service = {"sandbox": QUIET | sandbox}

    assert found({"a": service | SECRET}) == ["secret-leaks a Linux"] * leaks
    assert found({"a": service | TRUSTED}) == ["untrusted-input Linux a"] * is_tainted
    assert found({"a": service | SECRET | TRUSTED | {"declassify": ["s"], "endorse": ["i"]}}) == []


def test_a_leak_through_the_console_says_how_to_close_it(described):
    [printed] = compiler.check(described({"a": SECRET})).diagnostics
    [sent] = compiler.check(
        described({"a": SECRET | {"sandbox": {"listen": ["tcp/1"]}}})
    ).diagnostics

    assert "`sandbox: {console: false}`" in printed.help
    assert "console" not in sent.help
    assert "give it `declassify: [s]`" in sent.help


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("/run/a", []),
        ("/run/a/b", []),
        ("/run/public", ["secret-leaks a Linux", "secret-leaks a /run/public"]),
        ("/run/other", ["secret-leaks a /run/other"]),
    ],
)
def test_a_secret_is_written_only_where_it_is_guarded(found, written, expected):
    paths = {"/run/a": SECRET, "/run/public": {}, "/run/other": {"secrecy": ["t"]}}
    service = {"secrecy": ["s", "t"], "declassify": ["t"], "sandbox": QUIET | {"write": [written]}}

    assert found({"a": service}, paths=paths) == expected


@pytest.mark.parametrize("path", ["/run/a", "/run", "/var/run/a/b"])
def test_a_secret_passes_through_a_folder_by_any_name(found, path):
    reader = {"secrecy": [], "sandbox": QUIET | {"read": [path]}}

    assert found({"b": reader}, paths={"/run/a": SECRET}) == ["secret-leaks /run/a b"]


def test_an_enclave_shares_a_secret_with_its_labelled_callers_alone(found, planned):
    holder = {"a": SECRET | {"sandbox": QUIET}}
    leak = ["secret-leaks e Linux"]

    assert found(holder, {"e": called("a", **SECRET)}) == []
    assert found(holder | {"b": {}}, {"e": called("a", "b", **SECRET)}) == leak
    assert found(holder, {"e": called("a", public=True, **SECRET)}) == leak
    assert found(holder, {"e": called("a", proxy={"read": ["/srv"]}, **SECRET)}) == leak
    assert found({"a": {"secrecy": []}}, {"e": called("a", **SECRET)}) == ["secret-leaks e a"]

    linux = planned(holder, {"e": called("a", **SECRET)}).linux

    assert set(linux.launchers[0].streams.values()) == {"/dev/null"}
    assert "--tmp 0" in " ".join(linux.launchers[0].arguments)
    assert linux.guard == ("--shield", "rm-service-a", "--shield", "rm-e")


def test_a_service_that_may_call_one_enclave_reaches_each_public_one(found, planned):
    holder, public = {"a": SECRET | {"sandbox": QUIET}}, called(public=True)
    public["calls"]["uuid"] = UUID.replace("8", "9")

    assert found(holder, {"e": called("a"), "open": public}) == ["secret-leaks a open Linux"]
    assert "/dev/tee0" not in planned(holder, {"open": public}).linux.services[0].sandbox
    assert (
        "/dev/tee0" in planned({"a": {"sandbox": {}}}, {"open": public}).linux.services[0].sandbox
    )


def test_a_variant_can_remove_a_service(tmp_path):
    variants = {"alone": {"linux": {"services": {"a": None}}}}
    system = write_system(
        tmp_path, {}, linux={"services": {"a": {"command": ["sh"]}}}, variants=variants
    )

    assert compiler.make_plan(compiler.check(system, "alone")).linux.services == ()


def test_a_variable_cannot_hide_a_way_to_linux(found):
    forged = called("a", env={"RINGMASTER_CONFINED": 1}, **SECRET)

    assert found({"a": {}}, {"e": forged}) == ["secret-leaks e Linux"]


def test_an_enclave_trusts_only_callers_that_have_its_tags(found):
    serving = {"sandbox": {"listen": ["tcp/80"]}, "secrecy": []}

    assert found({"a": serving | {"endorse": ["i"]}}, {"e": called("a", **TRUSTED)}) == []
    assert found({"a": serving}, {"e": called("a", **TRUSTED)}) == ["untrusted-input Linux a e"]


@pytest.mark.parametrize(
    "path", ["/", "/var/lib", "/usr/bin/sh", "/dev/ttyS0", "/tmp/a", "/var/run/a", "/init/a"]
)
def test_a_path_that_cannot_be_guarded_matters_only_with_a_labelled_service(found, path):
    assert found({"a": {"secrecy": []}}, paths={path: SECRET}) == ["path-unguardable"]
    assert found({"a": {}}, paths={path: SECRET}) == []


def test_nothing_is_given_a_path_that_the_guard_would_refuse_it(found):
    labelled, paths = {"a": {"secrecy": []}}, {"/srv/a": SECRET}

    def with_proxy(**proxy):
        talker = {"shared_memory": "16KiB", "declassify": ["s"], "proxy": proxy}
        return found(labelled, {"e": talker}, paths)

    assert found(labelled | {"b": {"directory": "/srv/a/b"}}, paths=paths) == ["path-guarded"]
    assert with_proxy(stdout="/srv/a/log") == ["path-guarded"]
    assert with_proxy(stdout="/srv/a/log", write=["/srv/a"]) == []
    assert with_proxy(read=["/srv"], user="root") == ["labelled-user-shared"]


def test_the_guard_allows_those_that_are_given_each_path(planned):
    services = {
        "a": SECRET | {"sandbox": QUIET | {"write": ["/srv/a/own"]}},
        "b": {"declassify": ["s"], "sandbox": {"read": ["/srv"]}},
        "c": {"sandbox": {"read": ["/srv"]}},
    }
    linux = planned(services, None, {"/srv/a": SECRET, "/srv/b": SECRET, "/srv/c": {}}).linux

    assert " ".join(linux.guard).replace("rm-service-", "") == (
        "--shield a --shield b --make a /srv/a/own "
        "--path /srv/a --allow a --allow b --path /srv/b --allow b"
    )


@pytest.mark.parametrize(
    ("service", "user", "tools"),
    [
        ({}, "root", []),
        ({"sandbox": {}}, "rm-service-a", ["sandbox"]),
        ({"secrecy": []}, "rm-service-a", ["sandbox", "guard"]),
    ],
)
def test_a_system_carries_only_what_its_services_need(planned, service, user, tools):
    linux = planned({"a": service}, None, {"/srv/a": SECRET}).linux

    assert (linux.services[0].user, linux.service_tools) == (user, tools)


def test_paths_stay_text_and_only_what_is_labelled_needs_the_guard(described, tmp_path):
    path = "/srv/it's $(touch run) %n"
    services = {"a": SECRET | {"directory": path, "sandbox": QUIET}, "b": {}}
    system = described(services, {"e": {"shared_memory": "16KiB"}}, {path: SECRET})
    folder = composed(system, tmp_path / "out") / "launchers"
    units = {p.stem[-1]: p.read_text() for p in folder.glob("systemd/*.service")}

    subprocess.run(["shellcheck", *folder.glob("ringmaster-*")], check=True)
    assert (folder / "ringmaster-service-a").read_text().count("'\"'\"'s $(touch run) %n'") == 3
    assert units["a"].count('"/srv/it\'s $$(touch run) %%n"') == 3
    assert "ExecStartPre=+/usr/bin/ringmaster-guard " in units["a"]
    assert all("ExecStartPre=-+/usr/bin/ringmaster-guard " in units[name] for name in "be")


def test_check_and_the_report_mark_the_weaker_labels(tmp_path):
    printed = json.loads(ringmaster("check", EXAMPLE, "--format=json").stdout)
    ringmaster("report", EXAMPLE, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()

    assert printed["weaker_labels"] == {
        "pages": {
            "rests_on": ["Linux's kernel"],
            "because_of": ["service web", "path /var/lib/web"],
        },
        "signatures": {"rests_on": ["Linux's kernel"], "because_of": ["service web"]},
    }
    assert printed["confined"] == {"keys": {"rests_on": ["its own C library", "Linux's kernel"]}}
    assert "weaker label" in ringmaster("check", EXAMPLE).stdout
    assert "weaker label" not in ringmaster("check", EXAMPLES / "systems/flows.yaml").stdout
    assert "<code>signatures</code> is weaker: it holds only while Linux" in page


def test_trust_that_comes_from_a_service_is_weaker_too(described):
    system = described({"a": {"endorse": ["i"]}}, {"e": called("a", **TRUSTED)})
    printed = json.loads(ringmaster("check", system, "--format=json").stdout)

    assert list(printed["weaker_labels"]) == ["i"]
