"""Linux is protected from enclaves: each refusal, beside its permitted twin."""

import re
from errno import EACCES, ENOENT, ENOSPC

import pytest

from support import talker

PORTS = ["tcp/80", "udp/14550"]
PROXIES = {
    "granted": {
        "read": ["/srv/maps"],
        "write": ["/srv/logs"],
        "connect": PORTS,
        "listen": PORTS,
        "cores": [1],
    },
    "bare": {},
    "rooted": {"user": "root", "operations": ["open"]},
}

# Files' modes would allow all of this: the sandbox alone refuses it.
BEFORE = """
umask 0
mkdir -p /srv/maps /srv/logs
touch /srv/maps/one /tmp/real
chown rm-granted /srv/maps/one
"""
AFTER = r"""
for name in granted bare rooted; do
    until grep -qs done= "/tmp/$name" || [ $((tries += 1)) -gt 100 ]; do sleep 0.1; done
    echo "$name:" $(cat "/tmp/$name")
done
knock() { timeout 1 nc 127.0.0.1 "$1" -e true; echo $?; }
echo "knocks: listed=$(knock 80) chosen=$(knock "$(sed -n 's/chosen_port=//p' /tmp/granted)")"
echo "<tmp=$(ls /tmp | xargs)>"
echo "<private=$(stat -c '%U %a %s' /run/ringmaster-tmp/bare/mine)>"
keeper=$(cat /run/ringmaster-granted.pid)
life=$(cut -d ' ' -f 1 "/proc/$keeper/task/$keeper/children")
fields='^(CapPrm|NoNewPrivs|Seccomp|Cpus_allowed_list):'
echo "<threads=$(grep -hE "$fields" /proc/"$life"/task/*/status | sort -u | xargs)>"
echo finished
"""

# The error of each enclave, in the order of PROXIES.
ATTEMPTS = {
    "read_listed": (0, EACCES, EACCES),
    "read_unlisted": (EACCES, EACCES, EACCES),
    "write_readable": (EACCES, EACCES, EACCES),
    "write_listed": (0, EACCES, EACCES),
    "write_unlisted": (EACCES, EACCES, EACCES),
    "write_null": (0, 0, 0),
    "read_real_tmp": (ENOENT, ENOENT, ENOENT),
    "write_tmp": (0, 0, 0),
    "fill_tmp": (ENOSPC, ENOSPC, ENOSPC),
    "inspect": (0, 0, EACCES),
    "make_folder": (0, 0, EACCES),
    "make_pipe": (0, 0, EACCES),
    "fifo_in_tmp": (0, 0, EACCES),
    "fifo_unlisted": (EACCES, EACCES, EACCES),
    "chmod_in_tmp": (0, 0, EACCES),
    "chmod_readable": (EACCES, EACCES, EACCES),
    "tcp_socket": (0, EACCES, EACCES),
    "udp_socket": (0, EACCES, EACCES),
    "socket_by_opcode": (EACCES, EACCES, EACCES),
    "mptcp_socket": (EACCES, EACCES, EACCES),
    "unix_socket": (EACCES, EACCES, EACCES),
    "netlink_socket": (EACCES, EACCES, EACCES),
}
ON_LISTED_PORTS = [
    *("tcp_bind", "tcp_listen", "tcp_connect", "tcp_accept"),
    *("udp_bind", "udp_send", "udp_receive", "udp_answer", "udp6_send"),
]
ON_OTHER_PORTS = [
    *("tcp_bind_unlisted", "tcp_connect_unlisted", "fast_open_unlisted", "udp_bind_unlisted"),
    *("udp_send_unlisted", "udp_send_to_a_tcp_port", "udp_connect_unlisted", "udp6_send_unlisted"),
]


@pytest.fixture(scope="module")
def run(lab):
    enclaves = {
        name: talker(
            "confined",
            memory="256KiB",
            shared_memory="64KiB",
            proxy=proxy | {"stdout": f"/tmp/{name}", "tmp": "16KiB"},
        )
        for name, proxy in PROXIES.items()
    }
    return lab.boot(enclaves, before=BEFORE, after=AFTER, until="finished")


@pytest.fixture(scope="module")
def said(run):
    return dict(re.findall(r"<(\w+)=(.*)>$", run.console, re.MULTILINE))


@pytest.mark.parametrize(("attempt", "errors"), ATTEMPTS.items())
def test_an_enclave_may_do_only_what_its_section_says(run, attempt, errors):
    assert tuple(-run.figures(name)[attempt] for name in PROXIES) == errors


@pytest.mark.parametrize("attempt", ["quick_path", "quick_file"])
def test_the_module_tells_of_a_file_only_with_inspect(run, attempt):
    told = [(each[attempt], each[f"{attempt}_mode"] > 0) for each in map(run.figures, PROXIES)]

    assert told == [(1, True), (1, True), (0, False)]


def test_only_the_listed_ports_can_be_used(run):
    results = run.figures("granted")

    assert {name: -results[name] for name in (*ON_LISTED_PORTS, *ON_OTHER_PORTS)} == {
        **dict.fromkeys(ON_LISTED_PORTS, 0),
        **dict.fromkeys(ON_OTHER_PORTS, EACCES),
    }


def test_a_socket_that_listens_without_being_bound_hears_nothing(run):
    timed_out = 143

    assert run.figures("granted")["chosen_port"] > 0
    assert run.figures("knocks") == {"listed": 0, "chosen": timed_out}


def test_root_finds_a_private_tmp_outside_the_real_one(said):
    assert said["tmp"] == "bare granted real rooted"
    assert said["private"] == "rm-bare 604 16384"


def test_every_thread_is_confined_and_on_its_core(said):
    assert said["threads"] == f"CapPrm: {'0' * 16} Cpus_allowed_list: 1 NoNewPrivs: 1 Seccomp: 2"
