"""The drone's flight log across failed writes: the logger's C against the study's reader."""

import subprocess

import pytest

from studies.flight_log import HEADING_SIZE, AlteredLog, unsealed
from support import ROOT

KEY = bytes(32)
TEXT = "".join(f"line {number}\n" for number in range(30))
MODULES = ["chacha20", "poly1305", "chachapoly", "hkdf", "md", "sha256"]


@pytest.fixture(scope="module")
def logged(tmp_path_factory, mbedtls):
    program = tmp_path_factory.mktemp("sealed") / "logger"
    command = ["gcc", "-o", program, "-Wl,--wrap=fdatasync", f"-isystem{mbedtls}/include"]
    command += ["-DMBEDTLS_CONFIG_FILE=<stddef.h>", *(f"-DMBEDTLS_{m.upper()}_C" for m in MODULES)]
    command += [mbedtls / f"library/{m}.c" for m in (*MODULES, "platform_util", "constant_time")]
    ours = ["tests/c/sealed_log_test.c", "examples/enclaves/drone/logger/sealed_log.c"]
    subprocess.run([*command, "-Wall", "-Wextra", "-Werror", *ours], cwd=ROOT, check=True)

    def run():
        folder = tmp_path_factory.mktemp("flights")
        subprocess.run([program], cwd=folder, check=True, timeout=60)
        return [file.read_bytes() for file in sorted(folder.iterdir(), key=lambda f: int(f.stem))]

    return run


def test_each_line_is_read_once_whatever_the_files_order(logged):
    files = logged()

    assert len(files) > 6
    assert unsealed(files, KEY) == unsealed([*reversed(files), files[1]], KEY) == [TEXT]


def test_a_file_that_is_removed_or_emptied_is_missed(logged):
    files = logged()

    for index in (0, 2):
        for replacement in ([], [files[index][:HEADING_SIZE]]):
            with pytest.raises(AlteredLog, match=r"record \d+ is (missing|cut short)"):
                unsealed([*files[:index], *replacement, *files[index + 1 :]], KEY)


def test_another_flights_file_does_not_fill_a_gap(logged):
    files, others = logged(), logged()

    assert unsealed([*files, *others], KEY) == [TEXT, TEXT]
    for forged in (others[0], files[0][:HEADING_SIZE] + others[0][HEADING_SIZE:]):
        with pytest.raises(AlteredLog):
            unsealed([forged, *files[1:]], KEY)
