"""Variants, and `diff`."""

import json
import shutil

import jsonschema
import pytest
import yaml

from ringmaster.compiler import make_plan
from ringmaster.tools import show
from support import EXAMPLES, PRODUCT_LINE, ROOT, composed, ringmaster, snapshot

BASE = """\
format: 1
name: t
board: qemu-virt
enclaves:
  control: {source: p, period: 10ms, budget: 2ms, memory: 64KiB, env: {A: a, B: b}}
  logger: {source: p, period: 20ms, budget: 1ms, memory: 64KiB, devices: [uart1]}
"""


def budgets(verdict):
    return {
        name: {n: e.budget // 10**6 for n, e in each.analysis.system.enclaves.items()}
        for name, each in verdict.products.items()
    }


def faults(verdict):
    return [(each.rule, each.details["variants"]) for each in verdict.diagnostics]


def test_a_variant_changes_the_base_and_no_other_variant(check):
    verdict = check(
        BASE
        + """\
variants:
  lite:
    board: qemu-virt-gicv2
    enclaves:
      logger: null
      control: {budget: 1ms, period: null, rate: 50Hz, env: {A: !remove }}
  pro:
    enclaves:
      camera: {source: p, period: 40ms, budget: 3ms, memory: 64KiB}
  same:
"""
    )

    lite = verdict.variants["lite"].analysis
    assert verdict.diagnostics == ()
    assert budgets(verdict) == {
        "base": {"control": 2, "logger": 1},
        "lite": {"control": 1},
        "pro": {"control": 2, "logger": 1, "camera": 3},
        "same": {"control": 2, "logger": 1},
    }
    assert lite.board.gic.version == 2
    assert lite.system.enclaves["control"].env == {"B": "b"}
    assert lite.system.enclaves["control"].period_ns == 20_000_000


def test_files_add_to_and_remove_each_others_variants(check):
    line = """\
variants:
  a: {enclaves: {logger: !remove , control: {budget: 3ms}}}
  b: {enclaves: {logger: null}}
  c: {enclaves: {logger: null}}
  d: {enclaves: {logger: null}}
"""
    fewer = "variants: {b: null, c: !remove }\n"
    top = """\
include: [line.yaml, base.yaml, fewer.yaml]
enclaves: {control: {budget: 5ms}}
variants:
  a: {enclaves: {control: {budget: 4ms}}}
  c: {scheduler: edf}
  d:
"""

    assert budgets(check(top, base=BASE, line=line, fewer=fewer)) == {
        "base": {"control": 5, "logger": 1},
        "a": {"control": 4},
        "c": {"control": 5, "logger": 1},
        "d": {"control": 5},
    }


def test_each_fault_is_reported_once_with_the_variants_that_have_it(check):
    text = BASE.replace("uart1", "uart0") + (
        "variants:\n"
        "  fine: {enclaves: {logger: null}}\n"
        "  late: {enclaves: {control: {budget: 9.6ms}}}\n"
    )

    verdict = check(text)

    late = next(each for each in verdict.diagnostics if each.details["variants"] == ["late"])
    assert faults(verdict) == [
        ("deadline-missed", ["late"]),
        ("device-not-secure", ["base", "late"]),
    ]
    assert {name: each.ok for name, each in verdict.variants.items()} == {
        "base": False,
        "fine": True,
        "late": False,
    }
    assert "note: in the variant `late`" in late.as_text()


@pytest.mark.parametrize(
    ("variants", "rule", "words"),
    [
        ("v: {enclaves: {loger: null}}", "nothing-to-remove", "`logger`"),
        ("v: {enclaves: {contrl: {budget: 1ms}}}", "missing-key", "change `control`"),
        ("v: {enclave: {logger: null}}", "unknown-key", "`enclaves`"),
        ("v: {name: other}", "unknown-key", "choose from"),
        ("v: {variants: {w: {}}}", "unknown-key", "`variants`"),
        ("v: {board: nowhere}", "unknown-board", "nowhere"),
        ("v: {enclaves: {control: {budget: 2}}}", "missing-unit", "unit"),
        ("v: {extends: w}", "unknown-key", "`<<: *anchor`"),
        ("v: lite", "wrong-type", "a map"),
        ("- v", "wrong-type", "a map"),
        ("v:\n  scheduler: edf", "wrong-type", "indent it further"),
        ("v: null", "nothing-to-remove", "`v`"),
        ("Base: {}", "bad-name", "no variant"),
        ("base: {scheduler: edf}", "bad-name", "no variant"),
        ("$(id): {}", "bad-name", "can't be used"),
        ("a.b: {}\n  A-b: {}", "names-collide", "`a-b`"),
        ("\n  ".join(f"v{n}: {{}}" for n in range(201)), "too-many-variants", "201"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_a_variant_is_one_fault(check, variants, rule, words):
    (fault,) = check(f"{BASE}variants:\n  {variants}\n").diagnostics

    assert (fault.rule, fault.at.span.line > 6) == (rule, True)
    assert words in fault.message + fault.help


def test_check_fails_on_any_variant_and_compose_only_on_its_own(check, tmp_path):
    check(BASE + "variants:\n  late: {enclaves: {control: {budget: 10ms}}}\n  lite: {}\n")

    def status(*arguments):
        return ringmaster(*arguments, cwd=tmp_path).returncode

    report = json.loads(ringmaster("check", "--format", "json", cwd=tmp_path).stdout)
    assert (status("check"), status("schedule"), status("check", "--variant", "lite")) == (1, 1, 0)
    assert (status("compose", "-o", "a"), status("compose", "-o", "b", "--variant", "late")) == (
        0,
        1,
    )
    assert (report["ok"], report["variants"]["lite"]["ok"]) == (False, True)
    assert report["enclaves"] == report["variants"]["base"]["enclaves"]
    assert report["variants"]["late"]["enclaves"]["logger"]["response_ns"] is None


@pytest.mark.parametrize("command", ["check", "schedule", "show", "diff", "build", "run"])
def test_an_unknown_variant_is_wrong_usage(command):
    result = ringmaster(command, PRODUCT_LINE, "--variant", "light")

    assert (result.returncode, result.stdout) == (2, "")
    assert "did you mean `lite`?" in result.stderr


def test_a_second_variant_is_not_passed_over():
    assert ringmaster("check", PRODUCT_LINE, "--variant=lite", "--variant=pro").returncode == 2


def test_a_variant_is_the_system_that_show_prints_for_it(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples") / "systems"
    for name in ("lite", "pro"):
        (folder / "flat.yaml").write_text(show.as_yaml(show.merged_tree(PRODUCT_LINE, name)))

        variant = snapshot(composed(PRODUCT_LINE, tmp_path / name, name))
        flat = snapshot(composed(folder / "flat.yaml", tmp_path / "flat"))

        named = {".ringmaster-output", "kas.yml", "meta-product-line/README.md"}
        named |= {"meta-product-line/recipes-ringmaster/secure-os/files/manifest.json"}
        assert {n for n in variant if variant[n] != flat.get(n)} == named | {
            f"meta-product-line/recipes-core/images/ringmaster-product-line-{name}-image.bb"
        }


def test_show_gives_a_truth_value_however_it_was_typed(check, tmp_path):
    check(f"{BASE}signed: Yes\nvariants: {{v: {{signed: off}}}}")

    shown = show.as_data(show.merged_tree(tmp_path / "system.yaml"))

    assert (shown["signed"], shown["variants"]["v"]["signed"]) == (True, False)


def test_a_variants_paths_start_from_its_own_file(check, tmp_path):
    (tmp_path / "more").mkdir()
    shutil.copytree(tmp_path / "p", tmp_path / "more/q")
    line = "variants: {v: {enclaves: {logger: {source: q}}, linux: {files: {/q: q}}}}"

    verdict = check(f"include: [more/line.yaml]\n{BASE}", **{"more/line": line})

    shown = show.as_data(show.merged_tree(tmp_path / "system.yaml"))
    assert make_plan(verdict.variants["v"]).enclaves[1].folder == tmp_path / "more/q"
    assert shown["variants"] == {
        "v": {"enclaves": {"logger": {"source": "more/q"}}, "linux": {"files": {"/q": "more/q"}}}
    }


@pytest.mark.parametrize(("right", "wrong"), [("budget: 4ms", "budget: 4"), ("init:", "int:")])
def test_an_editor_marks_a_mistake_in_a_variant(right, wrong):
    schema = json.loads((ROOT / "schemas/system.schema.json").read_text())

    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(PRODUCT_LINE.read_text().replace(right, wrong)), schema)


def changes(*arguments, **options):
    result = ringmaster("diff", *arguments, "--format", "json", **options)
    return result.returncode, {
        each["new"]["variant"]: {
            (c["kind"], c["name"], c["figure"]): (c["old"], c["new"]) for c in each["changes"]
        }
        for each in json.loads(result.stdout)["comparisons"]
    }


def test_diff_gives_the_figures_that_check_does():
    report = json.loads(ringmaster("check", PRODUCT_LINE, "--format", "json").stdout)["variants"]

    status, found = changes(PRODUCT_LINE, "--variant", "lite", "--variant", "pro")

    slack = tuple(report[name]["enclaves"]["status"]["slack_ns"] for name in ("lite", "pro"))
    assert (status, list(found)) == (0, ["pro"])
    assert found["pro"]["enclave", "status", "slack_ns"] == slack
    assert found["pro"]["enclave", "control", "memory_bytes"] == (64 << 10, 128 << 10)
    assert found["pro"]["enclave", "gimbal", "present"] == (False, True)
    assert found["pro"]["device", "gpio1", "owner"] == (None, "gimbal")
    assert found["pro"]["system", "", "board"] == ("qemu-virt-gicv2", "qemu-virt")
    assert ("enclave", "status", "budget_ns") not in found["pro"]


def test_diff_of_two_files_covers_each_variant_and_ignores_spelling(check, tmp_path):
    old = BASE + "variants: {v: {enclaves: {control: {budget: 3ms}}}, gone: {}}\n"
    new = old.replace("period: 10ms", "rate: 100Hz").replace("3ms}}}, gone", "10ms}}}, added")
    check(new, old=old)

    status, found = changes("old.yaml", "system.yaml", cwd=tmp_path)
    text = ringmaster("diff", "old.yaml", "system.yaml", cwd=tmp_path).stdout

    assert (status, found["base"]) == (1, {})
    assert found["v"]["enclave", "logger", "slack_ns"][1] is None
    assert found["gone"] == {("variant", "gone", "present"): (True, False)}
    assert found["added"] == {("variant", "added", "present"): (False, True)}
    assert "budget 3ms -> 10ms +7ms" in " ".join(text.split())
    assert "`check` rejects system.yaml (v)" in text


def test_diff_needs_two_things_that_it_can_read(check, tmp_path):
    check(BASE, broken=BASE.replace("2ms", "2"))

    alone = ringmaster("diff", cwd=tmp_path)
    broken = ringmaster("diff", "system.yaml", "broken.yaml", cwd=tmp_path)

    assert (alone.returncode, broken.returncode, broken.stdout) == (2, 1, "")
    assert "error[missing-unit]" in broken.stderr
    assert changes("system.yaml", "broken.yaml", cwd=tmp_path) == (1, {})


def test_diff_needs_no_sources_and_shows_a_reserve(check, tmp_path):
    old = BASE.replace("source: p", "source: gone") + "linux: {reserve: [{rate: 1Hz, budget: 1ms}]}"
    check(BASE, old=old)

    status, found = changes("old.yaml", "system.yaml", cwd=tmp_path)

    assert (status, found["base"]["reserve", "0.0", "present"]) == (0, (True, False))
