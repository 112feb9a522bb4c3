"""Runs clang-tidy on every C and C++ file, with the headers and macros of the world it runs in.

The flags for Linux and TF-A come from the logs of a real build of the example's drill. Paths as
arguments, from the root, choose some files.
"""

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilers import from_debian
from optee import ta_kit
from ringmaster import compiler
from ringmaster.backends.quick_image.apt import STABLE, Archive
from ringmaster.backends.quick_image.image import build_drill_image
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.backends.quick_image.musl import built_musl
from ringmaster.backends.quick_image.packages import COMPILER, EIGEN, LWIP, MUSL, TEEC
from ringmaster.backends.quick_image.workspace import workspace_path
from ringmaster.base.host import cache_folder
from ringmaster.compiler import make_plan
from ringmaster.plan.system import Plan
from ringmaster.tools.drill.scenarios import SCENARIOS
from ringmaster.tools.drill.script import script_files, write_script

ROOT = Path(__file__).resolve().parents[1]
OUTPUT = ROOT / "build/tidy"
OURS = "(abi|bench|drill|examples|normal-world|proofs|sdk|secure-os|tests)"

TARGET = ["--target=aarch64-linux-gnu"]
COMMON = [f"-I{ROOT / name}" for name in ("abi", "sdk/include", "secure-os")]
# The analyzer's default of 225,000 states for each function takes minutes more.
COMMON += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=50000"]
SECURE = [*TARGET, "-ffreestanding", "-nostdlibinc", f"-I{ROOT}/sdk/libc/include"]
POSIX = ["-D_GNU_SOURCE", "-D__ringmaster__", f"-I{ROOT}/sdk/posix/include"]
FAKES = ROOT / "proofs/cbmc/fake"
PROOFS = [f"-iquote{FAKES}", f"-I{FAKES}", f"-I{ROOT}/proofs/cbmc", f"-I{ROOT}/sdk"]
# `make prove` gives each harness several sets of limits. Any one will do here.
PROOF_LIMITS = """CHILDREN COUNT_BITS DEPTH HEADERS LANES MOST_POLLS MOST_QUOTA MOST_RANGES
    MOST_REGIONS REQUESTS SIZE SIZE_BITS SPAN_BITS STEPS TABLE_SLOTS TIME_BITS WITH_CONTENTS"""
PROOFS += ["-DTASKS=9", *(f"-D{name}=8" for name in PROOF_LIMITS.split())]


def logged_flags(log: Path, source: str, folder: Path) -> list[str]:
    """The preprocessor's options from the command that compiled `source` in `folder`."""
    line = next(x for x in log.read_text().splitlines() if source in x and " -c " in x)
    options = shlex.split(line.replace("-include ", "-include"))
    kept = [option for option in options if re.match(r"-(I|D|include|nostdinc)", option)]
    # As system headers, theirs are not ours to tidy.
    return [*TARGET, *(re.sub(r"^-I(.*)", lambda m: f"-isystem{folder / m[1]}", o) for o in kept)]


def posix_flags(lock: Path) -> list[str]:
    inputs = obtain_inputs(cache_folder(), lock, [COMPILER, MUSL])
    source = inputs.folders[MUSL]
    musl, lists = built_musl(cache_folder(), inputs), OUTPUT.with_name("tidy-posix")
    folders = [f"O={lists}", f"MUSL={source}", f"MUSL_BUILD={musl}"]
    rule = lists / "unsupported_calls.h"
    subprocess.run(["make", "-s", "-C", ROOT / "sdk/posix", *folders, rule], check=True)
    return [*TARGET, *POSIX, "-nostdlibinc", f"-isystem{musl}/include", f"-isystem{lists}"]


def musl_internals(lock: Path) -> list[str]:
    source = obtain_inputs(cache_folder(), lock, [MUSL]).folders[MUSL]
    folders = ("src/include", "src/internal", "arch/aarch64", "arch/generic")
    return [f"-isystem{source}/{each}" for each in folders]


def every_feature(plan: Plan) -> Path:
    """A folder whose declared.h leaves no code out."""
    (folder := OUTPUT.with_name("tidy-features")).mkdir(exist_ok=True)
    lines = (
        f"#define WITH_{e.kernel_source.upper()} 1\n" for e in plan.features if e.kernel_source
    )
    (folder / "declared.h").write_text("".join(lines))
    return folder


def network_server() -> list[str]:
    """With the files that the composer adds to the example's."""
    plan = make_plan(compiler.check(ROOT / "examples/systems/shared-nic.yaml"))
    (folder := OUTPUT.with_name("tidy-network")).mkdir(exist_ok=True)
    server = next(each.sources for each in plan.enclaves if each.is_server)
    settings = server.files[f"{server.root}/ringmaster/settings.h"]
    (folder / "settings.h").write_bytes(settings)
    (folder / "ringmaster").mkdir(exist_ok=True)
    (folder / "ringmaster/nic.h").write_text(f'#include "{ROOT}/sdk/network/server/nic.h"\n')
    return [f"-iquote{each}" for each in (folder, ROOT / "sdk/lib", ROOT / "sdk/network/server")]


def flags_by_prefix() -> dict[str, list[str]]:
    plan = make_plan(compiler.check(ROOT / "examples/systems/hello.yaml"))
    drill = script_files(plan, write_script(plan, SCENARIOS, None))
    lock = ROOT / "examples/systems/hello.lock"
    inputs = build_drill_image(plan, OUTPUT, lock, drill).inputs.folders
    work, headers = workspace_path(cache_folder(), OUTPUT), inputs["linux-headers"]
    module = logged_flags(work / "module/build.log", "module/pages.c", headers / "build")
    linux = [*TARGET, "-D_GNU_SOURCE", "-isystem/usr/aarch64-linux-gnu/include"]
    proxy = [*linux, f"-isystem{inputs['liburing']}/usr/include", f"-idirafter{headers}/uapi"]
    proxy += [f"-isystem{inputs['libseccomp']}/usr/include"]
    posix = posix_flags(lock)
    mbedtls = [f"-isystem{inputs['mbedtls']}/{folder}" for folder in ("include", "library")]
    mbedtls += [f'-DMBEDTLS_CONFIG_FILE="{ROOT}/sdk/posix/mbedtls/mbedtls_config.h"']
    posix += mbedtls
    teec = obtain_inputs(cache_folder(), lock, [TEEC]).folders[TEEC]
    services = [*linux, *mbedtls, f"-isystem{teec}/include"]
    # Debian 12's clang is too old for the enclaves' libc++, so it gets this machine's library.
    eigen = obtain_inputs(cache_folder(), lock, [EIGEN]).folders[EIGEN]
    cxx = [f"-isystem{eigen}/include"]
    modbus = from_debian(
        "libmodbus-dev", lambda archive, name: archive.binary(name, "arm64", STABLE)
    )
    mosquitto = from_debian("mosquitto", Archive.source)
    libraries = [f"-isystem{modbus}/usr/include/modbus", f"-isystem{mosquitto}/include"]
    lwip = obtain_inputs(cache_folder(), lock, [LWIP]).folders[LWIP]
    server = network_server()
    return {
        "sdk/network/": [*SECURE, *server],
        "tests/c/network_host.c": server,
        "sdk/posix/lwip/": [*posix, f"-I{ROOT}/sdk/posix/lwip", f"-isystem{lwip}/src/include"],
        "examples/enclaves/manager/": [*posix, f"-I{ROOT}/examples/enclaves/tls-keys"],
        "bench/programs/network/enclave/": SECURE,
        "tests/boot/library_users/": [*posix, *libraries],
        "sdk/posix/internals/": [*musl_internals(lock), *posix],
        "sdk/cxx/": cxx,
        "sdk/host/system/buses.c": ["-D_GNU_SOURCE", f"-iquote{ROOT}/sdk/host/system/board"],
        "composer/": [f"-I{ROOT}/composer/ringmaster/tools/trace", f"-I{ROOT}/drill/secure"],
        "sdk/rust/": posix,
        "examples/enclaves/filter/": cxx,
        "tests/boot/enclaves/cxx/": cxx,
        "tests/boot/enclaves/maths/": posix,
        "secure-os/tf-a/": logged_flags(work / "tf-a/build.log", "_psci.c", inputs["tf-a"]),
        "normal-world/module/": module,
        "drill/linux/": module,
        "drill/secure/": [*SECURE, f"-I{OUTPUT}/drill", f"-I{OUTPUT}/secure-os"],
        "secure-os/": [
            *SECURE,
            f"-I{every_feature(plan)}",
            f"-isystem{ROOT}/secure-os/crypto/include",
            *(
                f"-isystem{inputs['mbedtls']}/{each}"
                for each in ("include", "3rdparty/p256-m/p256-m")
            ),
            '-DMBEDTLS_CONFIG_FILE="crypto/mbedtls_config.h"',
        ],
        "tests/boot/linux/hostile.c": module,
        "normal-world/proxy/": proxy,
        "normal-world/service/": [*proxy, f"-I{ROOT}/normal-world/proxy"],
        "tests/c/proxy_test.c": proxy,
        "tests/c/last_writes_test.c": proxy,
        "tests/c/syscall_filter_test.c": proxy,
        "bench/programs/throughput/": SECURE,
        "bench/programs/web_": services,
        "bench/programs/round_trip/client/": services,
        "bench/programs/round_trip/enclave/": SECURE,
        "bench/programs/round_trip/ta/": [*TARGET, "-nostdlibinc", f"-isystem{ta_kit()}/include"],
        "tests/boot/linux/client/": services,
        "examples/services/": services,
        "examples/enclaves/tls-keys/": posix,
        "bench/programs/pins/": SECURE,
        "bench/programs/": proxy,
        "bench/studies/programs/metronome/": SECURE,
        "bench/studies/programs/": linux,
        "examples/enclaves/drone/": posix,
        "examples/enclaves/pendulum/": posix,
        "tests/boot/linux/": linux,
        "examples/enclaves/primes/": linux,
        "tests/c/fuzz/": [
            f"-iquote{ROOT}/tests/c/fuzz/fake",
            f"-isystem{inputs['mbedtls']}/include",
        ],
        "tests/c/sealed/": [*POSIX, "-D__ringmaster__", f"-iquote{ROOT}/tests/c/fuzz/fake"],
        "tests/c/drivers_test.c": [f"-iquote{ROOT}/tests/c/fuzz/fake"],
        "tests/c/receivers_test.c": [f"-iquote{ROOT}/tests/c/fuzz/fake"],
        "tests/c/uart": [f"-iquote{ROOT}/tests/c/fuzz/fake"],
        "sdk/posix/": posix,
        "tests/boot/enclaves/posix/": posix,
        "tests/build/tls_peer/": posix,
        "tests/c/sealed_log_test.c": [f"-isystem{inputs['mbedtls']}/include"],
        "tests/c/posix/": POSIX,
        "proofs/cbmc/": [*SECURE, *PROOFS],
        "sdk/host/": ["-D_GNU_SOURCE"],
        "tests/c/io/": ["-D_GNU_SOURCE"],
        "tests/c/": [],
        "": SECURE,
    }


def main() -> int:
    flags = flags_by_prefix()
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c", "*.cpp"]
    files = sys.argv[1:] or subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()

    def passes(file: str) -> bool:
        chosen = next(flags[prefix] for prefix in flags if file.startswith(prefix))
        chosen = ["-std=gnu++20" if file.endswith(".cpp") else "-std=gnu11", *chosen]
        own_headers = f"--header-filter=^{re.escape(str(ROOT))}/{OURS}/"
        command = ["clang-tidy", "--quiet", own_headers, str(ROOT / file), "--", *COMMON, *chosen]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            print(result.stdout or result.stderr)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, files))
    print(f"clang-tidy: {sum(results)} of {len(files)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
