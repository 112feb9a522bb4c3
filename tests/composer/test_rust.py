"""What is read, refused and written for a Cargo package. None of it needs a Rust toolchain."""

import re

import pytest

from composer.test_yocto import oelint
from ringmaster import compiler
from ringmaster.backends.quick_image.dependencies import inputs_of
from ringmaster.compiler import make_plan
from rust_support import write_package
from support import HELLO, ROOT, composed, enclave, ringmaster, write_system

SUM = "ab" * 32
REGISTRY = "registry+https://example.invalid/rust-lang/crates.io-index"
KEY = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n"


def lock(*entries):
    """Each is a name, a version, its source or None, and its dependencies."""
    text = "version = 4\n"
    for name, version, source, *needs in entries:
        text += f'[[package]]\nname = "{name}"\nversion = "{version}"\ndependencies = {needs}\n'
        text += f'source = "{source}"\nchecksum = "{SUM}"\n' if source else ""
    return text


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def system(folder, source="app", **settings):
    defaults = {"runtime": "posix", "memory": "512KiB"}
    return write_system(folder, {"a": enclave(source, **defaults | settings)})


def test_the_copy_has_the_workspace_and_what_it_names_and_nothing_built(tmp_path, monkeypatch):
    needs = '[dependencies]\nnear.workspace = true\nlog = "0.4"\n'
    app = write_package(tmp_path / "all/my app", 'include_str!("../../notes.txt");', needs)
    write_package(tmp_path / "all/other", name="other")
    write_package(tmp_path / "near", name="near", manifest='[dev-dependencies]\nx.path = "../no"')
    root = (
        '[workspace]\nmembers = ["my app", "oth*"]\n[workspace.dependencies]\nnear.path = "../near"'
    )
    pinned = lock(
        ("app", "0.1.0", None, "log 0.4.1", "near"),
        ("near", "0.1.0", None),
        ("other", "0.1.0", None, "log 0.3.0"),
        ("log", "0.3.0", REGISTRY),
        ("log", "0.4.1", REGISTRY, "deep"),
        ("deep", "1.0.0+x", REGISTRY),
    )
    write_files(app.parent, {"Cargo.toml": root, "Cargo.lock": pinned, "notes.txt": "", "no": ""})
    left_out = (
        "target/debug/app",
        "out/CACHEDIR.TAG",
        ".git/x",
        "keys/a",
        "big.bin",
        "x/Cargo.toml",
    )
    write_files(app, dict.fromkeys(("data/table.csv", *left_out), ""))
    monkeypatch.setenv("RINGMASTER_SECRETS", str(app / "keys"))
    description = system(tmp_path, "all/my app", exclude=["*.bin"])

    sources = make_plan(compiler.check(description)).enclaves[0].sources
    packages = ("all/my app", "all/other", "near")
    assert {name.removeprefix("tree/") for name in sources.files} == {
        *(f"{each}/{name}" for each in packages for name in ("Cargo.toml", "src/main.rs")),
        *("all/Cargo.toml", "all/Cargo.lock", "all/notes.txt", "all/my app/data/table.csv"),
    }
    assert list(map(str, sources.used_crates)) == ["log-0.4.1", "deep-1.0.0+x"]

    layer = composed(description, tmp_path / "out") / "meta-test"
    recipe = (layer / "recipes-enclaves/a/ringmaster-a-enclave.bb").read_text()
    assert re.findall(r"crate://crates.io/(\S+)", recipe) == [
        "log/0.3.0",
        "log/0.4.1",
        "deep/1.0.0+x",
    ]
    assert f'SRC_URI[log-0.4.1.sha256sum] = "{SUM}"' in recipe
    assert "inherit ringmaster-cargo" in recipe
    assert "my app" not in recipe
    assert oelint(layer / "recipes-enclaves") == (0, [])


def test_the_recipes_of_the_two_runtimes_install_no_file_in_common():
    """BitBake refuses that, in the sysroot of a secure OS with both."""
    shared = (ROOT / "meta-ringmaster/recipes-ringmaster/rust/ringmaster-rust.inc").read_text()
    commands = shared.partition("do_install() {")[2].replace("\\\n", "").splitlines()
    installing = [each for each in commands if "${D}" in each]

    assert installing
    assert all("${RINGMASTER_RUNTIME}" in each for each in installing)


def test_only_a_system_with_rust_needs_its_toolchain(tmp_path):
    write_package(tmp_path / "app")
    assert ringmaster("check", "--strict", system(tmp_path)).returncode == 0
    assert "rust" in inputs_of(make_plan(compiler.check(system(tmp_path))))
    assert "rust" not in inputs_of(make_plan(compiler.check(HELLO)))


LOG = '[dependencies]\nlog = "0.4"\n'
APP = ("app", "0.1.0", None, "log")


@pytest.mark.parametrize(
    ("manifest", "files", "settings", "rule", "text"),
    [
        ("", {}, {"runtime": "ring"}, "rust-needs-std", "add `runtime: posix`"),
        ("", {}, {"cflags": ["-O3"]}, "key-not-for-rust", "[profile.release]"),
        ("", {}, {"include_paths": ["app"]}, "key-not-for-rust", "`include_paths`"),
        ("", {}, {"exclude": ["tsets"]}, "exclude-unused", "tsets"),
        (LOG, {}, {}, "cargo-lock-stale", "there is no"),
        (LOG, {"Cargo.lock": lock(APP)}, {}, "cargo-lock-stale", "no entry for `log`"),
        (LOG, {"Cargo.lock": lock(APP, ("log", "1", "git+x"))}, {}, "crate-unpinned", "git+x"),
        (LOG, {"Cargo.lock": lock(APP, ("log", "1;x", REGISTRY))}, {}, "cargo-unusable", "damaged"),
        (LOG, {"Cargo.lock": "package = 3"}, {}, "cargo-unusable", "not as Cargo needs"),
        ('[dependencies]\nx.git = "y"', {}, {}, "crate-unpinned", "from Git"),
        ('[dependencies]\nx.path = "/x"', {}, {}, "include-outside", "relative path"),
        ('[dependencies]\nringmaster.path = "../r"', {}, {}, "cargo-unusable", "ringmaster crate"),
        ("[", {}, {}, "cargo-unusable", "not valid TOML"),
        ("", {"src/bin/two.rs": ""}, {}, "cargo-unusable", "default-run"),
        ("autobins = false", {}, {}, "cargo-unusable", "has no program"),
        ("", {"Cargo.toml": "[workspace]"}, {}, "cargo-unusable", "one of its members"),
        ("", {"key.pem": KEY}, {}, "private-key-copied", "key.pem"),
    ],
)
def test_a_mistake_is_named(tmp_path, manifest, files, settings, rule, text):
    write_files(write_package(tmp_path / "app", manifest=manifest), files)
    (found,) = compiler.check(system(tmp_path, **settings)).diagnostics
    assert f"[{rule}]" in found.as_text()
    assert text in found.as_text()


def test_the_crate_has_the_constants_and_functions_of_the_headers():
    headers = "".join(
        p.read_text() for f in ("abi", "sdk/include") for p in (ROOT / f).rglob("*.h")
    )
    defined = dict(re.findall(r"#define (RM_\w+) +\(?(-?\w+)", headers))
    failures = re.findall(r"(RM_FAILURE_\w+),", headers)
    defined["RM_FAILURE_PANIC"] = str(failures.index("RM_FAILURE_PANIC"))
    crate = ROOT / "sdk/rust/ringmaster/src"
    declared = (crate / "sys.rs").read_text()
    errors = re.findall(r"(E[A-Z]+) = (\d+)", (crate / "error.rs").read_text())
    constants = re.findall(r"const (RM_\w+): \w+ = (.*);", declared)
    functions = re.findall(r"fn (rm_\w+)\(([^;]*);", declared)
    assert min(len(errors), len(constants), len(functions)) > 20

    for name, value in (*constants, *((f"RM_{name}", value) for name, value in errors)):
        assert value.replace("0o", "0").replace("u64::MAX", "UINT64_MAX") in (
            defined[name],
            defined[name].removeprefix("0"),
        )
    for name, parameters in functions:
        in_c = re.search(rf"^\w.* \*?{name}\(((?:[^()]|\([^()]*\))*)\);", headers, re.M)[1]
        assert parameters.count(":") == (0 if in_c == "void" else in_c.count(",") + 1), name
