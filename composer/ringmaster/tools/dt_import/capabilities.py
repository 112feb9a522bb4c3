"""What a node can probably do that no page table confines. These are guesses, from its words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from ringmaster.model.devices import Power
from ringmaster.tools.dt_import.addresses import is_pci, pci_windows, registers
from ringmaster.tools.dt_import.tree import Node

_BY_PROPERTY: dict[Power, set[str]] = {
    "dma": {"#dma-cells", "#iommu-cells", "iommus", "iommu-map", "dma-coherent", "#mbox-cells"},
    "clocks": {"#clock-cells", "#freq-domain-cells", "#performance-domain-cells"},
    "pins": {"#pinctrl-cells"},
    "voltage": {"#power-domain-cells", "regulator-name", "regulator-min-microvolt"},
    "reset": {"#reset-cells", "system-power-controller"},
}
_BY_WORD: dict[Power, str] = {
    "dma": r"[a-z]?dma[c0-9]?|pcie?|usb|[eoxu]hci|dwc[23]|e?mmc|sdhci?|sdio|sata|ahci|ufs(hc)?|nand"
    r"|ethernet|x?gmac|fman|mc|wifi|gpu|mali|v3d|npu|display|lcd(if)?|hdlcd|clcd|vop|dss|dc|hvs|txp"
    r"|mixer|hdmi|camera|camss|csi|unicam|is[ip]|video|vpu|jpeg\w*|rga|ge2d|crypto|virtio|fw-cfg"
    r"|remoteproc|dsp|scp|r5f|pru|its|host1x|etr|xor|hda|mailbox|mbox",
    "clocks": r"cpufreq",
    "pins": r"pinctrl|pinmux|iomuxc?",
    "voltage": r"regulators?|pmic|avs|spmi|pwrap",
    "reset": r"watchdog|wdt|reboot|restart|poweroff",
    "firmware": r"e?mmc|sdhci?|ufs(hc)?|nand|nor|flash",
}
# A PHY is named after the controller that it serves, and so is a clock.
_HELPER = r"\w*phy|clock|clk|connector|pwrseq|regulator"
_HARMLESS = r"t?rng|rtc|pl031|thermal|temperature|tmu|(ts|sar|lr|aux)?adc|pwm|hwlock|spinlock"
_FIRMWARE = r"firmware|scmi|scpi|sci|scu|bpmp"
_OFF_CHIP: set[Power] = {"voltage", "reset", "firmware"}


def _says(node: Node, pattern: str) -> bool:
    models = (each.rpartition(",")[2] for each in node.compatible)
    text = " ".join((node.stem, *models)).lower()
    return bool(re.search(rf"(?<![a-z0-9])({pattern})\d*(?![a-z0-9])", text))


def is_harmless(node: Node) -> bool:
    return _says(node, _HARMLESS)


def _own_powers(node: Node) -> Iterator[Power]:
    yield from (power for power, keys in _BY_PROPERTY.items() if keys & node.properties.keys())
    if node.compatible and not _says(node, _HELPER):
        yield from (power for power, words in _BY_WORD.items() if _says(node, words))
    if is_pci(node):
        yield "dma"
    if "#mbox-cells" in node:  # the processor at its other end may do anything
        yield from ("clocks", "voltage", "reset")


def _holder(node: Node) -> Node | None:
    """What Linux goes through to use it: registers, or else calls to some firmware."""
    mapped = (each for each in node.lineage if registers(each) or pci_windows(each))
    firmware = (each for each in reversed(node.lineage[:-1]) if _says(each, _FIRMWARE))
    return next(chain(mapped, firmware), None)


def powers_by_holder(root: Node) -> dict[Node, set[Power]]:
    """So an I2C controller has the powers of the PMIC on its bus."""
    found: dict[Node, set[Power]] = defaultdict(set)

    def grant(node: Node, powers: set[Power]) -> None:
        if powers and (holder := _holder(node)):
            between = node.lineage[: node.lineage.index(holder)]
            is_off_chip = registers(holder) and any("reg" in each for each in between)
            found[holder] |= powers & _OFF_CHIP if is_off_chip else powers

    for node in root.walk():
        grant(node, set(_own_powers(node)))
        for group in filter(None, map(node.by_phandle.get, node.cells("pinctrl-0"))):
            grant(group, {"pins"})
        if node.is_a("pwm-regulator") and (supply := node.target("pwms")):
            grant(supply, {"voltage"})
    return dict(found)
