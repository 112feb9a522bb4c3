"""The secure OS's drivers. Each row has a `struct driver` of its name in secure-os/drivers/."""

from collections.abc import Mapping
from typing import NamedTuple


class PinMux(NamedTuple):
    """How a GPIO block gives each pin its function."""

    functions: Mapping[str, int]
    output: int
    set_register: int
    pins_per_word: int
    function_bits: int


class Driver(NamedTuple):
    name: str
    compatible: str
    """In a device tree."""
    kind: str
    """A `uart` can be the secure console. In a drill, it and a `gpio` get input."""
    register_bytes: int
    """How far into the device it reaches."""
    divisors: tuple[int, int] | None = None
    """The least and the most by which it can divide its clock."""
    pin_mux: PinMux | None = None
    masked_data_end: int | None = None
    """Below this offset, bits 9 to 2 of the offset choose the pins that a write reaches."""
    also_compatible: str = ""
    """A pattern for more names in a device tree."""
    wiring: tuple[int, int] | None = None
    """The `reg-shift` and the `reg-io-width` that it is for, if those matter."""
    pins: int = 0
    """Of a `gpio`. A write has a mask of those to drive, and then their levels."""

    @property
    def source(self) -> str:
        """The stem of its C file. Those that differ only in their wiring share one."""
        return self.name.partition("-")[0] if self.wiring else self.name.replace("-", "_")


_BCM2711_MUX = PinMux({"a0": 4, "a1": 5, "a2": 6, "a3": 7, "a4": 3, "a5": 2}, 1, 0x1C, 10, 3)
_NS16550 = Driver(
    "ns16550",
    "ns16550a",
    "uart",
    0x08,
    divisors=(16, 16 * 65535),
    also_compatible=r"ns16(550|750)|snps,dw-apb-uart|mediatek,mt6577-uart|nvidia,tegra20-uart",
    wiring=(0, 1),
)
_ROWS = (
    Driver("pl011", "arm,pl011", "uart", 0x3C, divisors=(16, 16 * 65535)),
    _NS16550,
    _NS16550._replace(name="ns16550-32", register_bytes=0x20, wiring=(2, 4)),
    _NS16550._replace(name="ns16550-spaced", register_bytes=0x20, wiring=(2, 1)),
    Driver("ns16550-ti", "ti,am654-uart", "uart", 0x24, divisors=_NS16550.divisors),
    Driver("imx-uart", "fsl,imx6q-uart", "uart", 0xB8, divisors=(16, 65536)),
    Driver(
        "lpuart",
        "fsl,imx7ulp-lpuart",
        "uart",
        0x30,
        divisors=(8, 32 * 8191),
        also_compatible=r"fsl,imx8(qxp|ulp)-lpuart",
    ),
    Driver("cadence-uart", "cdns,uart-r1p12", "uart", 0x38, divisors=(8, 32 * 65535)),
    Driver("pl061", "arm,pl061", "gpio", 0x420, masked_data_end=0x400, pins=8),
    Driver("bcm2711-gpio", "brcm,bcm2711-gpio", "gpio", 0x60, pin_mux=_BCM2711_MUX, pins=32),
    Driver("bcm2835-spi", "brcm,bcm2835-spi", "spi", 0x0C, divisors=(2, 65534)),
    Driver("bcm2835-i2c", "brcm,bcm2835-i2c", "i2c", 0x20, divisors=(8, 32766)),
)
DRIVERS = {row.name: row for row in _ROWS}
NO_DRIVER = Driver("", "", "", 0)
