"""The layers and kas files, held against kas, oelint-adv and BitBake's parser, all offline."""

import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from kas_support import kas, layers_that_bitbake_sees, repository
from ringmaster import compiler
from ringmaster.platform.yocto import kas_base
from support import (
    EXAMPLES,
    HELLO,
    PRODUCT_LINE,
    ROOT,
    TOOLS,
    composed,
    enclave,
    ringmaster,
    snapshot,
    write_system,
)

OFFLINE = [
    f"--skip={step}" for step in ("finish_setup_repos", "repos_checkout", "repos_apply_patches")
]
OWN_LAYERS = ["ringmaster/meta-ringmaster", "ringmaster/meta-ringmaster/meta-ringmaster-distro"]
DELIVERING = {
    "built-in": enclave(shared_memory="16KiB"),
    "late": enclave(start="proxy", shared_memory="16KiB"),
    "own": enclave(start="proxy", shared_memory="16KiB", recipe="my-loop"),
    "plain": enclave(runtime="posix", memory="128KiB", libraries=["mbedtls"]),
}


def dump(files, cwd):
    return yaml.safe_load(kas("dump", *OFFLINE, files, cwd=cwd))


@pytest.mark.parametrize("in_repository", [False, True])
def test_kas_finds_the_layers(tmp_path, monkeypatch, in_repository):
    with monkeypatch.context() as in_a_git_hook:
        root = repository(tmp_path) if in_repository else tmp_path / "sub/out"
        in_a_git_hook.setenv("GIT_DIR", str(ROOT / ".git"))
        out = composed(PRODUCT_LINE, tmp_path / "sub/out", "lite")

    config = dump(f"{out}/kas.yml:{out}/ringmaster/kas/ci.yml", tmp_path)

    layers = [root / layer for layer in config["repos"]["system"]["layers"]]
    assert layers == [out / layer for layer in (*OWN_LAYERS, "meta-product-line")]
    assert (layers[0] / f"conf/machine/{config['machine']}.conf").is_file()
    assert (layers[1] / f"conf/distro/{config['distro']}.conf").is_file()
    assert (layers[2] / f"recipes-core/images/{config['target']}.bb").is_file()
    assert config["machine"].endswith("gicv2")
    assert config["local_conf_header"].keys() == {"ringmaster", "ci"}


@pytest.mark.parametrize("board", sorted((ROOT / "boards").glob("*.yaml")), ids=lambda b: b.stem)
def test_each_board_has_a_fragment_and_each_repository_a_commit(tmp_path, board):
    shutil.copytree(ROOT / "kas", repository(tmp_path) / "kas")

    config = dump(f"kas/{board.stem}.yml", tmp_path)

    own, yocto = config["repos"].pop("ringmaster"), yaml.safe_load(board.read_text())["yocto"]
    assert all(
        repo.pop("path") == f"build/kas-repos/{name}" for name, repo in config["repos"].items()
    )
    boards = {name: config["repos"].pop(name) for name in yocto.get("repos", ())}
    assert (config["machine"], boards) == (yocto["machine"], yocto.get("repos", {}))
    assert (ROOT / f"meta-ringmaster/conf/machine/{yocto['machine']}.conf").is_file()
    assert all((ROOT / layer / "conf/layer.conf").is_file() for layer in own["layers"])
    assert {name: len(repo["commit"]) for name, repo in config["repos"].items()} == dict.fromkeys(
        kas_base()["repos"], 40
    )


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("repo/sub/out", "repo/sub/out"),
        ("repo/build/hello", "repo/build/hello"),
        ("repo/sub/out", "plain/moved"),
        ("repo/sub/out", "repo/a/.b/c"),
        ("plain/out", "repo/yocto"),
    ],
)
def test_the_output_can_move(tmp_path, start, end):
    work = repository(tmp_path / "repo")
    composed(HELLO, tmp_path / start)
    if start != end:
        shutil.copytree(tmp_path / start, tmp_path / end)
        # The original has changed since, and so must not be taken for its copy.
        composed(write_system(tmp_path, {}, name="hello"), tmp_path / start)

    layers = layers_that_bitbake_sees(tmp_path / end, work)

    assert layers == [tmp_path / end / layer for layer in (*OWN_LAYERS, "meta-hello")]


def test_the_output_has_no_path_of_this_machine(tmp_path):
    description = shutil.copytree(EXAMPLES, tmp_path / "examples") / "systems/product-line.yaml"

    out = composed(description, repository(tmp_path) / "out", "pro")

    found = ["grep", "-rlF", "-e", tmp_path, "-e", ROOT, out]
    assert subprocess.run(found, capture_output=True, check=False).stdout == b""
    assert not [path for path in out.rglob("*") if path.is_symlink()]


def oelint(*folders):
    kinds = (".bb", ".bbappend", ".bbclass", ".conf", ".inc")
    files = [
        f for d in folders for f in d.rglob("*") if f.suffix in kinds and "systemd" not in f.parts
    ]
    command = [TOOLS / "oelint-adv", "--quiet", "--suppress", "oelint.vars.homepageping", *files]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return result.returncode, (result.stdout + result.stderr).splitlines()


def test_oelint_accepts_both_layers_and_would_refuse_a_fault(tmp_path):
    outputs = [composed(PRODUCT_LINE, tmp_path / name, name) for name in ("pro", "certified")]
    layers = [out / "meta-product-line" for out in outputs]
    delivering = composed(write_system(tmp_path, DELIVERING), tmp_path / "test") / "meta-test"
    # oelint can't tell which files TF-A's append requires, so here each stands as an append.
    own = shutil.copytree(ROOT / "meta-ringmaster", tmp_path / "meta-ringmaster")
    parts = sorted(own.rglob("*-a-ringmaster*.inc"))
    for part, name in zip(parts, ("proxy", "sdk", "libm"), strict=True):
        part.rename(part.with_name(f"ringmaster-{name}.bbappend"))

    drill = ROOT / "drill/meta-ringmaster-drill"
    assert oelint(own, drill, layers[0]) == oelint(layers[1]) == oelint(delivering) == (0, [])

    recipe = next(layers[0].rglob("ringmaster-control-enclave.bb"))
    recipe.write_text(recipe.read_text().replace("ENCLAVE_SOURCE", "ENCLAVE_SORCE"))
    assert "oelint.vars.mispell" in oelint(recipe.parent)[1][0]


@pytest.mark.parametrize(
    ("file", "old", "new", "recipes"),
    [
        ("enclaves/spin/main.c", "int main", "int  main", {"control"}),
        ("systems/product-line.yaml", "budget: 2ms", "budget: 3ms", {"secure-os"}),
        ("systems/product-line.yaml", "64KiB", "96KiB", {"secure-os"}),
        ("systems/product-line.yaml", "user: logger", "user: other", {"launchers"}),
        ("systems/files/issue", "line", "range", {"images"}),
    ],
)
def test_a_change_touches_only_the_recipe_that_depends_on_it(tmp_path, file, old, new, recipes):
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    before = snapshot(composed(examples / "systems/product-line.yaml", tmp_path / "out"))
    (examples / file).write_text((examples / file).read_text().replace(old, new, 1))

    after = snapshot(composed(examples / "systems/product-line.yaml", tmp_path / "out"))

    changed = [Path(name).parts for name in after if before[name] != after[name]]
    assert {parts[2] for parts in changed if parts[0].startswith("meta-")} == recipes
    assert not [parts for parts in changed if parts[0] == "ringmaster"]


def test_a_users_recipe_can_be_an_enclave(tmp_path):
    enclaves = {"Own": enclave(recipe="my-loop"), "both": enclave(recipe="my-loop"), "c": enclave()}
    del enclaves["Own"]["source"]
    description = write_system(tmp_path, enclaves)

    layer = composed(description, tmp_path / "out") / "meta-test"
    quick = ringmaster("build", description, cwd=tmp_path)

    listed = next(layer.rglob("ringmaster-secure-os.bbappend")).read_text().split()
    assert compiler.check(description).diagnostics == ()
    assert {"own:my-loop:65536", "both:my-loop:65536", "c:ringmaster-c-enclave:65536"} < set(listed)
    assert [path.name for path in layer.rglob("*-enclave.bb")] == ["ringmaster-c-enclave.bb"]
    assert (quick.returncode, quick.stderr.count("error[source-needed]")) == (1, 1)


def words_of(variable, recipe):
    value = re.search(rf'^{re.escape(variable)} \+?= "([^"]*)"', recipe.read_text(), re.M)[1]
    return value.replace("\\\n", "").split()


def test_the_launchers_bring_each_delivered_program_to_where_the_proxy_looks(tmp_path):
    layer = composed(write_system(tmp_path, DELIVERING), tmp_path / "out") / "meta-test"

    programs = next(layer.rglob("ringmaster-programs.bb"))
    launchers = next(layer.rglob("ringmaster-launchers.bb"))
    rules_for_programs = ROOT / "meta-ringmaster/classes-recipe/ringmaster-programs.bbclass"
    [folder] = words_of("RINGMASTER_PROGRAM_DIR", rules_for_programs)
    assert words_of("RINGMASTER_PROGRAMS", programs) == ["1:ringmaster-late-enclave", "2:my-loop"]
    assert words_of("RDEPENDS:${PN}", launchers) == [programs.stem]
    assert f'"{folder}"' in (ROOT / "normal-world/proxy/programs.c").read_text()


def test_the_launchers_bring_the_services_and_only_labels_bring_the_guard(tmp_path):
    layer = composed(EXAMPLES / "systems/services.yaml", tmp_path / "out") / "meta-services"
    plain = composed(HELLO, tmp_path / "plain") / "meta-hello"

    recipe = next(layer.rglob("ringmaster-web-service.bb"))
    assert words_of("DEPENDS", recipe) == ["optee-client", "ringmaster-mbedtls-linux"]
    assert words_of("RDEPENDS:${PN}", next(layer.rglob("ringmaster-launchers.bb"))) == [
        *("ringmaster-service-tools-guard", "ringmaster-service-tools-sandbox"),
        *("ringmaster-visitor-service", recipe.stem),
    ]
    assert words_of("RINGMASTER_GUARD", layer / "conf/layer.conf") == ["1"]
    assert "GUARD" not in (plain / "conf/layer.conf").read_text()
    assert oelint(layer) == (0, [])


def test_a_system_that_delivers_no_program_has_no_package_of_them(tmp_path):
    layer = composed(HELLO, tmp_path / "out") / "meta-hello"

    assert not list(layer.rglob("ringmaster-programs.bb"))
    assert "ringmaster-programs" not in next(layer.rglob("ringmaster-launchers.bb")).read_text()


def test_a_parents_program_must_fit_beside_its_children(tmp_path):
    enclaves = {
        "parent": enclave(budget="5ms", memory="256KiB"),
        "child": enclave(parent="parent", period=None),
    }

    layer = composed(write_system(tmp_path, enclaves), tmp_path / "out") / "meta-test"

    append = next(layer.rglob("ringmaster-secure-os.bbappend"))
    parent, child = (w.split(":")[2] for w in words_of("RINGMASTER_ENCLAVES:ringmaster", append))
    assert int(child) == 64 << 10
    assert 128 << 10 < int(parent) <= 192 << 10


def test_a_posix_enclave_gets_its_rules_and_room_for_a_heap(tmp_path):
    layer = composed(write_system(tmp_path, DELIVERING), tmp_path / "out") / "meta-test"

    recipe = next(layer.rglob("ringmaster-plain-enclave.bb"))
    append = next(layer.rglob("ringmaster-secure-os.bbappend"))
    assert words_of("RINGMASTER_RUNTIME", recipe) == ["posix"]
    assert words_of("RINGMASTER_ENCLAVES:ringmaster", append)[-1].endswith(f":{(128 - 24) << 10}")


def test_only_an_enclave_with_libraries_depends_on_their_recipes(tmp_path):
    layer = composed(write_system(tmp_path, DELIVERING), tmp_path / "out") / "meta-test"

    (recipe,) = (path for path in layer.rglob("*-enclave.bb") if "mbed" in path.read_text())
    (needed,) = words_of("DEPENDS", recipe)
    assert recipe.name == "ringmaster-plain-enclave.bb"
    assert list((ROOT / "meta-ringmaster").glob(f"recipes-*/*/{needed}.bb"))
    assert "LDLIBS='-lmbedtls -lmbedx509 -lmbedcrypto'" in recipe.read_text()


@pytest.mark.parametrize("component", ["secure-os", "sdk/posix/mbedtls"])
def test_a_recipe_gives_its_makefile_each_input_and_a_pinned_mbed_tls(component):
    recipe = next((ROOT / "meta-ringmaster").rglob(f"ringmaster-{Path(component).name}.bb"))
    (source,) = (ROOT / "meta-ringmaster").rglob("ringmaster-mbedtls-source_*.bb")

    inputs = re.findall(r"^#   ([A-Z_]+) ", (ROOT / component / "Makefile").read_text(), re.M)
    given = {word.split("=")[0] for word in words_of("EXTRA_OEMAKE", recipe) if "=" in word}
    assert given == set(inputs)
    assert "ringmaster-mbedtls-source" in words_of("DEPENDS", recipe)
    assert re.fullmatch("[0-9a-f]{40}", *words_of("SRCREV", source))
    assert words_of("SRC_URI", source)[0].endswith(";nobranch=1")


def test_the_layers_readme_adds_each_layer_that_an_existing_tree_needs(tmp_path):
    (tmp_path / "meta-my-distro/conf").mkdir(parents=True)
    (tmp_path / "meta-my-distro/conf/layer.conf").touch()

    out = composed(write_system(tmp_path, {}, linux={"layers": ["meta-my-distro"]}), tmp_path / "o")

    command = "add-layer ringmaster/meta-ringmaster layers/meta-my-distro meta-test\n"
    assert command in (out / "meta-test/README.md").read_text()


def test_the_recipes_have_the_releases_version():
    version = ringmaster("--version").stdout.split()[-1]

    recipes = (ROOT / "meta-ringmaster/classes-recipe/ringmaster-sources.bbclass").read_text()
    assert f'PV = "{version}"' in recipes


@pytest.mark.parametrize(("init", "added"), [("busybox", ["sysvinit"]), ("systemd", [])])
def test_busybox_init_gets_the_boot_script_that_loads_the_module(tmp_path, init, added):
    out = composed(write_system(tmp_path, {}, linux={"init": init}), tmp_path / "out")
    local = yaml.safe_load((out / "kas.yml").read_text())["local_conf_header"]["ringmaster"]
    variables = dict(re.findall(r'(\w+) \?= "(.*)"', local))
    distro = (out / OWN_LAYERS[1] / "conf/distro/ringmaster.conf").read_text()

    (expression,) = re.findall(r'^DISTRO_FEATURES:append = "\$\{@(.*)\}"$', distro, re.MULTILINE)

    assert eval(expression, {"d": SimpleNamespace(getVar=variables.get)}).split() == added
