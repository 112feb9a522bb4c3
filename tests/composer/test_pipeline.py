"""`ringmaster ci`. The jobs' commands run here with a stand-in for kas, and on no provider."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from support import EXAMPLES, PI_LINUX, TOOLS, enclave, ringmaster, write_system

FILE = "it's $HOME/systems/product-line.yaml"
PIPELINES = {"github": ".github/workflows/images.yml", "gitlab": ".gitlab-ci.yml"}
SIGNED = {"base": False, "lite": False, "pro": False, "certified": True}

FAKE_KAS = """#!/bin/sh
set -e
images=${TMPDIR:-$KAS_WORK_DIR/build/tmp}/deploy/images/machine
mkdir -p "$images/ringmaster-secure-os"
echo "$DL_DIR $SSTATE_DIR $BB_HASHSERVE" >"$images/real.bin"
ln -sf real.bin "$images/$FIRMWARE"
ln -sf real.bin "$images/Image"
(IFS=:; cat $2) >"$images/image.rootfs.wic"
"""
SHARED = {"YOCTO_CACHE": "/c", "YOCTO_HASHSERV": "unix:///h", "BB_HASHSERVE": "runners-own"}


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    shutil.copytree(EXAMPLES, tmp_path / "it's $HOME")
    return tmp_path


def write(project, provider, *options):
    """From another folder than the root, where the jobs will start."""
    output = project / PIPELINES[provider]
    arguments = ["ci", "product-line.yaml", "--provider", provider, "-o", output, *options]
    result = ringmaster(*arguments, cwd=(project / FILE).parent)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(output.read_text())


def scripts(pipeline, kind):
    """A job's, after those that install the tools."""
    if "jobs" in pipeline:
        return [step["run"] for step in pipeline["jobs"][kind]["steps"] if "run" in step][1:]
    return next(
        job["script"] for name, job in pipeline.items() if name.lstrip(".").startswith(kind)
    )


def run(script, project, **variables):
    environment = os.environ | {"PATH": f"{project}/bin:{TOOLS}:/usr/bin:/bin"} | variables
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, check=False)


def validate(project, kind, provider):
    command = [TOOLS / "check-jsonschema", "--builtin-schema", kind, PIPELINES[provider]]
    subprocess.run(command, cwd=project, check=True)


@pytest.mark.parametrize("runners", [[], ["--runner", "self-hosted", "--runner", "yocto"]])
def test_githubs_validators_accept_a_job_for_each_variant(project, runners):
    jobs = write(project, "github", *runners)["jobs"]

    (project / ".github/actionlint.yaml").write_text(
        "self-hosted-runner: {labels: [protected, yocto]}"
    )
    subprocess.run([TOOLS / "actionlint"], cwd=project, check=True)
    validate(project, "vendor.github-workflows", "github")
    assert {
        each["variant"]: "secrets.FIRMWARE_KEY" in str(job)
        for job in (jobs["image"], jobs["signed-image"])
        for each in job["strategy"]["matrix"]["include"]
    } == SIGNED
    assert "github.ref_protected" in jobs["signed-image"]["if"]
    assert jobs["image"]["runs-on"] == ["self-hosted", "yocto"]
    assert jobs["signed-image"]["runs-on"] == ["self-hosted", "protected"]
    assert [each["variant"] for each in jobs["quick"]["strategy"]["matrix"]["include"]] == [*SIGNED]
    assert ("if" in jobs["quick"], jobs["quick"]["runs-on"]) == (False, ["ubuntu-latest"])
    assert any("upload-sarif" in step.get("uses", "") for step in jobs["check"]["steps"])


@pytest.mark.parametrize("runners", [[], ["--runner", "yocto"]])
def test_gitlabs_schema_accepts_a_job_for_each_variant(project, runners):
    pipeline = write(project, "gitlab", *runners)

    validate(project, "vendor.gitlab-ci", "gitlab")
    for kind in ("quick", "image"):
        variables = [job["variables"] for name, job in pipeline.items() if name.startswith(kind)]
        assert {each["VARIANT"]: each["SIGNED"] == "true" for each in variables} == SIGNED
    assert pipeline["image product-line lite"].get("tags", []) == runners[1:]
    assert pipeline["image product-line certified"]["tags"] == ["protected"]
    assert "tags" not in pipeline[".hosted product-line"]
    assert pipeline["check product-line"]["artifacts"]["reports"] == {"sarif": "ringmaster.sarif"}


@pytest.mark.parametrize("provider", PIPELINES)
def test_the_check_job_fails_on_a_fault_or_a_variant_without_a_job(project, provider):
    check, is_current = scripts(write(project, provider), "check")
    assert (run(check, project).returncode, run(is_current, project).returncode) == (0, 0)

    with (project / FILE).open("a") as file:
        file.write("  new: {}\n")
    assert b"have changed" in run(is_current, project).stdout

    with (project / FILE).open("a") as file:
        file.write("  wrong: {board: none}\n")
    assert run(check, project).returncode == 1
    (finding,) = json.loads((project / "ringmaster.sarif").read_text())["runs"][0]["results"]
    assert finding["ruleId"] == "unknown-board"


@pytest.fixture(params=PIPELINES)
def build_image(project, request):
    *_, script = scripts(write(project, request.param), "image")
    (project / "bin").mkdir()
    (project / "bin/kas").write_text(FAKE_KAS)
    (project / "bin/kas").chmod(0o755)
    usual = {"VARIANT": "lite", "SIGNED": "false", "EMULATED": "false", "FIRMWARE": "flash.bin"}
    usual |= {"TMPDIR": str(project), "FIRMWARE_KEY": "key.pem"}
    return lambda **variables: run(script, project, **usual | SHARED | variables)


def test_a_signed_image_takes_nothing_from_the_caches_that_any_branch_writes(project, build_image):
    def caches(**variables):
        assert build_image(SIGNED="true", **variables).returncode == 0
        return (project / "ringmaster-images/flash.bin").read_text().split()

    own = f"{project}/ringmaster-kas/cache"
    assert caches() == [f"{own}/downloads", f"{own}/sstate"]
    assert caches(YOCTO_SIGNED_CACHE="/cs") == ["/cs/downloads", "/cs/sstate"]
    for inside in ("/c", "/c/signed", "/x/../c/"):
        assert build_image(SIGNED="true", YOCTO_SIGNED_CACHE=inside).returncode == 1


def test_a_variant_that_only_kas_can_build_or_no_emulator_run_says_so(project):
    by_recipe = {"enclaves": {"b": enclave(recipe="my-loop") | {"source": None}}}
    variants = {"own": by_recipe, "pi": {"board": "raspberrypi4", "linux": PI_LINUX}}

    text = ringmaster("ci", write_system(project, {}, variants=variants), cwd=project).stdout

    jobs = yaml.safe_load(text)["jobs"]["quick"]["strategy"]["matrix"]["include"]
    assert "# Builds: base own (kas only) pi (no drill)\n" in text
    assert [(job["quick"], job["emulated"]) for job in jobs] == [(1, 1), (0, 1), (1, 0)]


@pytest.mark.parametrize("firmware", ["flash-unsigned.bin", "armstub.bin"])
def test_an_image_job_builds_its_variant_on_the_shared_caches(project, build_image, firmware):
    unset = build_image(YOCTO_HASHSERV="")
    result = build_image(FIRMWARE=firmware)

    images = project / "ringmaster-images"
    assert (unset.returncode, b"YOCTO_HASHSERV" in unset.stderr, result.returncode) == (1, True, 0)
    assert (images / firmware).read_text() == "/c/downloads /c/sstate unix:///h\n"
    assert ((images / "Image").is_file(), (images / "ringmaster-secure-os").is_dir()) == (1, 1)
    assert "target: ringmaster-product-line-lite-image" in (images / "image.rootfs.wic").read_text()
    assert "rm_work" in (images / "image.rootfs.wic").read_text()


@pytest.mark.parametrize("provider", PIPELINES)
def test_the_command_at_the_top_writes_the_same_pipeline(project, provider):
    write(
        project,
        provider,
        "--runner",
        "big one",
        "--signing-runner=s",
        "--quick-runner=q",
        "--source=./a#b=c",
    )
    file = project / PIPELINES[provider]
    text = file.read_text()
    file.unlink()

    assert run(text.splitlines()[1].lstrip("# "), project).returncode == 0
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--runner=self-hosted", "--runner=Linux"], "every label of --runner"),
        (["--quick-runner=a", "--signing-runner=a", "--signing-runner=b"], "of --quick-runner"),
        (["--provider=gitlab", "--runner=protected"], "every label of --runner"),
        (["--source=git+https://token@example.invalid/r@1"], "a password or a token"),
        (["--source=$(id)"], "one URL or path"),
    ],
)
def test_what_would_give_a_secret_away_is_refused(project, options, said):
    result = ringmaster("ci", FILE, *options, cwd=project)

    assert (result.returncode, said in result.stderr) == (2, True)


@pytest.mark.parametrize(("variable", "used"), [("", "git+ssh://git@h/r@1"), ("mine", "mine")])
def test_a_fork_with_no_variable_installs_from_the_source_in_the_file(project, variable, used):
    steps = write(project, "github", "--source=git+ssh://git@h/r@1")["jobs"]["check"]["steps"]
    script = steps[1]["run"].partition("tools=")[0] + 'printf %s "$RINGMASTER_SOURCE"'

    assert run(script, project, RINGMASTER_SOURCE=variable).stdout.decode() == used


def test_the_files_place_decides_the_provider(project):
    implied = ringmaster("ci", FILE, "-o", PIPELINES["gitlab"], cwd=project)
    wrong = ringmaster("ci", FILE, "--provider", "gitlab", "-o", PIPELINES["github"], cwd=project)

    assert (implied.returncode, implied.stderr, wrong.returncode) == (0, "", 2)
    assert "extends:" in (project / PIPELINES["gitlab"]).read_text()


def test_a_path_that_a_runner_lacks_is_pointed_out(project):
    result = ringmaster("ci", write_system(project, {"a": enclave()}), cwd=project)

    assert (result.returncode, "system.yaml:6: a runner" in result.stderr) == (0, True)


def test_a_users_own_pipeline_is_not_overwritten(project):
    write(project, "gitlab")
    write(project, "gitlab")
    (project / ".gitlab-ci.yml").write_text("mine\n")

    result = ringmaster("ci", FILE, "--provider", "gitlab", "-o", ".gitlab-ci.yml", cwd=project)

    assert (result.returncode, (project / ".gitlab-ci.yml").read_text()) == (2, "mine\n")


@pytest.mark.parametrize("text", ["${{ secrets.A }}", "$[[ inputs.a ]]", "a\nb"])
def test_text_that_a_provider_would_expand_is_refused(tmp_path, text):
    plain = write_system(tmp_path, {})
    awkward = shutil.copy(plain, tmp_path / f"{text}.yaml")

    assert ringmaster("ci", plain, cwd=tmp_path).returncode == 0
    assert ringmaster("ci", awkward, cwd=tmp_path).returncode == 2
    assert ringmaster("ci", plain, "--runner", text, cwd=tmp_path).returncode == 2
