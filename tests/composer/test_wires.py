"""What `run --wire` refuses. The case studies use wires that work."""

import socket

import pytest

from ringmaster.base.errors import UsageError
from ringmaster.tools.qemu.wires import Wire, connected
from support import HELLO, ringmaster


@pytest.mark.parametrize(
    ("wires", "complaint"),
    [
        (["uart1"], "write it as in `uart1=/tmp/vehicle.socket`"),
        (["=notes"], "write it as in"),
        (["ttys1=notes"], "qemu-virt has no port `ttys1` to wire"),
        (["uart1=a", "uart1=b"], "`uart1` is wired twice"),
        (["uart1=missing"], "No such file or directory\nhelp: start the simulator first"),
        (["uart1=~nobody-at-all/x"], "wired to ~nobody-at-all/x: No such file"),
        (["uart1=notes"], "it is not a socket"),
        ([f"uart1={'x' * 300}"], "File name too long"),
    ],
)
def test_a_wire_that_leads_nowhere_is_refused_before_the_build(tmp_path, wires, complaint):
    (tmp_path / "notes").touch()

    result = ringmaster("run", HELLO, *(f"--wire={w}" for w in wires), cwd=tmp_path, timeout=60)

    assert result.returncode == 2
    assert complaint in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_a_socket_that_a_simulator_left_behind_is_named(tmp_path):
    path = tmp_path / "s"
    socket.create_server(str(path), family=socket.AF_UNIX).close()

    with pytest.raises(UsageError, match="Connection refused"), connected([Wire("uart1", path)]):
        pass


def test_linuxs_ports_need_its_pci_host(tmp_path):
    description = HELLO.with_name("stage2.yaml")

    result = ringmaster("run", description, "--wire", "ttyS0=radio", cwd=tmp_path)

    assert (result.returncode, "take `pcie` out" in result.stderr) == (2, True)
