"""services.yaml, with more services beside it, and root trying for what they hold."""

import errno
import re
import socket
import ssl
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from ringmaster.analysis.proxies import user_id
from ringmaster.tools.qemu.machine import QUICK_BOOT
from support import COMMAND, EXAMPLES, ROOT, ringmaster

pytestmark = pytest.mark.campaign

PAGE = (EXAMPLES / "systems/files/index.html").read_text()
NOTE = "/var/lib/notes/deep/er/note"
WRITING = f"mkdir -p deep/er empty; echo confidential | tee {NOTE} /tmp/copy; exit 42"
READING = f'until [ -s {NOTE} ]; do sleep 0.1; done; echo "$GREETING $(wc -c <{NOTE}) bytes"'
SERVICES = {
    "prober": {
        "source": str(ROOT / "tests/boot/linux/prober"),
        "sandbox": {"read": ["/srv/open"], "write": ["/var/lib/boxed"], "listen": ["tcp/81"]},
    },
    "scribe": {
        "command": ["sh", "-c", WRITING],
        "directory": "/var/lib/notes",
        "sandbox": {"console": False},
        "secrecy": ["notes"],
        "restart": "never",
    },
    "reader": {
        "command": ["sh", "-c", READING],
        "env": {"GREETING": "it's $HOME:"},
        "sandbox": {"read": ["/var/lib/notes"]},
        "declassify": ["notes"],
    },
}
AWAITED = ("is refused to user", "identity: ", " bytes", "scribe: ended")
AS_ROOT = """\
web=/etc/init.d/ringmaster-service-web
/usr/libexec/ringmaster/prober "$(pidof web)" "$(cat /run/ringmaster-keys.pid)"
echo "strays: count=$(find /tmp /run/ringmaster-tmp -type f | wc -l)"
echo "plain: count=$(grep -rl 'PRIVATE KEY' /var/lib/keys | wc -l)"
echo "sealed: count=$(find /var/lib/keys -type f | wc -l)"
$web stop; while pidof web; do sleep 0.1; done
$web start; until netstat -ltn | grep -q :443; do sleep 0.1; done
$web stop; while pidof web; do sleep 0.1; done
mount -t tmpfs other /var/lib/web; $web start
"""


def arguments(lab, *kernel_args):
    page = str(EXAMPLES / "systems/files/index.html")
    system = {
        "format": 1,
        "include": [str(EXAMPLES / "systems/services.yaml")],
        "linux": {
            "services": SERVICES,
            "files": {"/srv/open": page, "/srv/closed": page},
            "kernel_args": [*QUICK_BOOT, *kernel_args],
        },
        "labels": {"paths": {"/var/lib/notes": {"secrecy": ["notes"]}}},
    }
    (description := lab.folder / "system.yaml").write_text(yaml.safe_dump(system))
    places = "-o", str(lab.output), "--lock", str(lab.lock)
    return ["run", str(description), *places, "--clock=host", "--timeout=150s"]


def certificates(console):
    return re.findall(r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", console)


def fetched(port, certificate):
    context = ssl.create_default_context(cadata=certificate)
    with (
        socket.create_connection(("127.0.0.1", port), timeout=60) as link,
        context.wrap_socket(link, server_hostname="localhost") as secured,
    ):
        secured.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return secured.makefile().read()


def read_until(run, texts):
    console = ""
    while not all(each in console for each in texts):
        line = run.stdout.readline()
        assert line, console
        console += line
    return console


@pytest.fixture(scope="module")
def visit(lab):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*COMMAND, *arguments(lab), "--shell", f"--forward={port}:443"]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        console = read_until(run, AWAITED)
        answer = fetched(port, certificates(console)[0])
        run.stdin.write(AS_ROOT)
        run.stdin.flush()
        console += read_until(run, ["service-web: not started"])
        run.stdin.write('echo "covered: servers=$(pidof web | wc -w)"\n')
        run.stdin.close()
        console += run.stdout.read()
    # The shell asks where the cursor is, and a service's line may follow that at once.
    console = console.replace("\x1b[6n", "")
    (lab.folder / "console.txt").write_text(console)
    assert run.returncode == 0, console
    return SimpleNamespace(run=lab.run_with(console), answer=answer)


@pytest.mark.headline
def test_a_client_on_the_host_verifies_the_enclaves_key(visit):
    assert visit.answer.startswith("HTTP/1.0 200 OK")
    assert visit.answer.endswith(PAGE)


@pytest.mark.headline
def test_linux_has_the_key_only_sealed(visit):
    assert visit.run.figures("sealed")["count"] > 0
    assert visit.run.figures("plain") == {"count": 0}


@pytest.mark.headline
def test_the_second_service_has_the_port_and_nothing_else(visit):
    assert f"visitor: over TLS: {PAGE}" in visit.run.console
    assert "the enclave is refused: TEEC_ERROR_ACCESS_DENIED" in visit.run.console
    assert "index.html is refused to user 0: Permission denied" in visit.run.console


@pytest.mark.headline
def test_a_sandbox_gives_what_it_names_and_no_more(visit):
    allowed, refused = visit.run.figures("allowed"), visit.run.figures("boxed")

    assert (allowed, len(allowed)) == (dict.fromkeys(allowed, 0), 6)
    assert (refused, len(refused)) == (dict.fromkeys(refused, errno.EACCES), 11)
    assert visit.run.figures("identity") == {"user": user_id("rm-service-prober")}


@pytest.mark.headline
def test_root_is_refused_what_is_labelled_and_nothing_else(visit):
    allowed, refused = visit.run.figures("unguarded"), visit.run.figures("guarded")

    assert (allowed, len(allowed)) == (dict.fromkeys(allowed, 0), 7)
    assert (refused, len(refused)) == (dict.fromkeys(refused, errno.EACCES), 26)


@pytest.mark.headline
def test_a_secret_passes_only_to_the_service_that_may_declassify_it(visit):
    assert "it's $HOME: 13 bytes" in visit.run.console
    assert "confidential" not in visit.run.console
    assert "ringmaster-service-scribe: ended with status 1\n" in visit.run.console
    assert visit.run.figures("strays") == {"count": 0}


@pytest.mark.headline
def test_a_labelled_service_starts_again_only_while_its_paths_are_guarded(visit):
    first, second = certificates(visit.run.console)

    assert first == second
    assert "/var/lib/web is not guarded: something is mounted over it" in visit.run.console
    assert visit.run.figures("covered") == {"servers": 0}


def test_without_the_security_module_no_labelled_service_starts(lab):
    awaited = [f"service-{name}: not started" for name in ("scribe", "reader")]
    awaited += ["service-web: giving up", "identity: "]
    result = ringmaster(*arguments(lab, "lsm=landlock"), *(f"--until={each}" for each in awaited))

    assert result.returncode == 0, result.stdout + result.stderr
    assert "add bpf to the list of security modules" in result.stdout
    assert "serving port" not in result.stdout
