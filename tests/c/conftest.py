import pytest
import yaml

from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.host import cache_folder
from support import EXAMPLES, changed_board, enclave, write_makers_keys, write_system


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    lock = tmp_path_factory.mktemp("inputs") / "system.lock"
    return obtain_inputs(cache_folder(), lock).folders


@pytest.fixture(scope="session")
def mbedtls(inputs):
    return inputs["mbedtls"]


@pytest.fixture(scope="session")
def with_every_feature(tmp_path_factory):
    """A description that declares all of the kernel's features."""
    folder = tmp_path_factory.mktemp("system")
    bus = yaml.safe_load((EXAMPLES / "systems/shared-bus.yaml").read_text())["buses"]
    tasks = {"t": {"period": "1s", "budget": "1ms"}}
    enclaves = {"flight": enclave(attest=True), "payload": enclave(tasks=tasks)}
    enclaves["flight"] |= {"devices": ["uart1", "rtc"], "memory": "256KiB"}
    enclaves["child"] = enclave(parent="flight", period=None, budget="100us", shared_memory="12KiB")
    enclaves["steady"] = enclave(atomic="100us", core=1)
    channels = {"c": {"senders": ["flight"], "receivers": ["payload"], "size": 8}}
    line = {"devices.uart1.clock": "24MHz", "devices.uart1.bit_rate": 115200}
    board = changed_board(folder, "qemu-virt-stage2", line | {"secure_console": None})
    enclaves["steady"] |= {"watchdog": "1s"}
    calls = {"uuid": "8aaaf200-2450-11e4-abe2-0002a5d5c51b", "public": True}
    update = {"key": str(write_makers_keys(folder)[1])}
    enclaves["new"] = enclave(start="proxy", shared_memory="16KiB", calls=calls, update=update)
    linux = {"disable": ["fw-cfg", "virtio"], "on_failure": "restart"}
    return write_system(folder, enclaves, buses=bus, channels=channels, board=board, linux=linux)
