"""`ringmaster ci`. The jobs' commands run here with a stand-in for kas, and on no provider."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from support import EXAMPLES, TOOLS, enclave, ringmaster, write_system

FILE = "it's $HOME/systems/product-line.yaml"
PIPELINES = {"github": ".github/workflows/images.yml", "gitlab": ".gitlab-ci.yml"}
SIGNED = {"base": False, "lite": False, "pro": False, "certified": True}

FAKE_KAS = """#!/bin/sh
set -e
images=$KAS_WORK_DIR/build/tmp/deploy/images/machine
mkdir -p "$images"
echo "$DL_DIR $SSTATE_DIR $BB_HASHSERVE" >"$images/real.bin"
ln -s real.bin "$images/$FIRMWARE"
(IFS=:; cat $2) >"$images/image.rootfs.wic"
"""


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


def scripts(pipeline):
    """Those of the check job and of an image job, each after the one that installs the tools."""
    if "jobs" in pipeline:
        jobs = [[s["run"] for s in job["steps"] if "run" in s] for job in pipeline["jobs"].values()]
    else:
        jobs = [job["script"] for job in pipeline.values() if "script" in job]
    return [job[1:] for job in jobs][:2]


def run(script, project, **variables):
    environment = os.environ | {"PATH": f"{project}/bin:{TOOLS}:/usr/bin:/bin"} | variables
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, check=False)


def validate(project, kind, provider):
    command = [TOOLS / "check-jsonschema", "--builtin-schema", kind, PIPELINES[provider]]
    subprocess.run(command, cwd=project, check=True)


@pytest.mark.parametrize("runners", [[], ["--runner", "self-hosted", "--runner", "linux"]])
def test_githubs_validators_accept_a_job_for_each_variant(project, runners):
    jobs = write(project, "github", *runners)["jobs"]

    subprocess.run([TOOLS / "actionlint"], cwd=project, check=True)
    validate(project, "vendor.github-workflows", "github")
    assert {
        each["variant"]: "FIRMWARE_KEY" in str(job)
        for job in (jobs["image"], jobs["signed-image"])
        for each in job["strategy"]["matrix"]["include"]
    } == SIGNED
    assert "github.ref_protected" in jobs["signed-image"]["if"]
    assert jobs["image"]["runs-on"] == (runners[1::2] or ["self-hosted"])
    assert any("upload-sarif" in step.get("uses", "") for step in jobs["check"]["steps"])


@pytest.mark.parametrize("runners", [[], ["--runner", "yocto"]])
def test_gitlabs_schema_accepts_a_job_for_each_variant(project, runners):
    pipeline = write(project, "gitlab", *runners)

    validate(project, "vendor.gitlab-ci", "gitlab")
    variables = [job["variables"] for job in pipeline.values() if "extends" in job]
    assert {each["VARIANT"]: each["SIGNED"] == "true" for each in variables} == SIGNED
    assert pipeline[".image product-line"].get("tags", []) == runners[1:]
    assert pipeline["check product-line"]["artifacts"]["reports"] == {"sarif": "ringmaster.sarif"}


@pytest.mark.parametrize("provider", PIPELINES)
def test_the_check_job_fails_on_a_fault_or_a_variant_without_a_job(project, provider):
    (check, is_current), _ = scripts(write(project, provider))
    assert (run(check, project).returncode, run(is_current, project).returncode) == (0, 0)

    with (project / FILE).open("a") as file:
        file.write("  new: {}\n")
    assert b"have changed" in run(is_current, project).stdout

    with (project / FILE).open("a") as file:
        file.write("  wrong: {board: none}\n")
    assert run(check, project).returncode == 1
    (finding,) = json.loads((project / "ringmaster.sarif").read_text())["runs"][0]["results"]
    assert finding["ruleId"] == "unknown-board"


@pytest.mark.parametrize("firmware", ["flash.bin", "armstub.bin"])
@pytest.mark.parametrize("provider", PIPELINES)
def test_an_image_job_builds_its_variant_on_the_shared_caches(project, provider, firmware):
    _, (*_, build) = scripts(write(project, provider))
    (project / "bin").mkdir()
    (project / "bin/kas").write_text(FAKE_KAS)
    (project / "bin/kas").chmod(0o755)

    unset = run(build, project, VARIANT="lite", YOCTO_CACHE="", YOCTO_HASHSERV="")
    shared = {"YOCTO_CACHE": "/c", "YOCTO_HASHSERV": "unix:///h"}
    result = run(build, project, VARIANT="lite", FIRMWARE=firmware, **shared)

    images = project / "ringmaster-images"
    assert (unset.returncode, b"YOCTO_CACHE" in unset.stderr, result.returncode) == (1, True, 0)
    assert (images / firmware).read_text() == "/c/downloads /c/sstate unix:///h\n"
    assert "target: ringmaster-product-line-lite-image" in (images / "image.rootfs.wic").read_text()
    assert "rm_work" in (images / "image.rootfs.wic").read_text()


@pytest.mark.parametrize("provider", PIPELINES)
def test_the_command_at_the_top_writes_the_same_pipeline(project, provider):
    write(project, provider, "--runner", "big one")
    file = project / PIPELINES[provider]
    text = file.read_text()
    file.unlink()

    assert run(text.splitlines()[1].lstrip("# "), project).returncode == 0
    assert file.read_text() == text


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
