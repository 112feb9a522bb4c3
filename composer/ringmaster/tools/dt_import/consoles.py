"""The console of each world."""

import re

from ringmaster.model.rules import TODO
from ringmaster.platform.drivers import DRIVERS, NO_DRIVER
from ringmaster.tools.dt_import.devices import Found, unusable_uarts
from ringmaster.tools.dt_import.names import aliases
from ringmaster.tools.dt_import.tree import Node
from ringmaster.tools.dt_import.yaml_writer import YamlWriter, first_few

# What Linux calls a UART, by its `compatible`.
_TERMINALS = {
    r"arm,(pl011|sbsa-uart)": "ttyAMA",
    r"ns16[45]50a?|snps,dw-apb-uart|brcm,bcm(2835-aux|7271)-uart|mediatek,mt6577-uart"
    r"|nvidia,tegra20-uart|ti,am654-uart": "ttyS",
    r"fsl,.*-lpuart": "ttyLP",
    r"fsl,imx.*-uart": "ttymxc",
    r"amlogic,.*-uart": "ttyAML",
    r"qcom,(msm-uartdm|geni-debug-uart)": "ttyMSM",
    r"renesas,(h?scif|scif-.*)": "ttySC",
    r"cdns,uart-.*|xlnx,(xuartps|zynqmp-uart)": "ttyPS",
    r"samsung,.*-uart": "ttySAC",
    r"marvell,armada-3700-uart": "ttyMV",
    r"nvidia,tegra194-tcu": "ttyTCU",
}


def _stdout_path(root: Node, section: str) -> tuple[str, str]:
    chosen = root.find(section)
    path, _, settings = (chosen.text("stdout-path") if chosen else "").partition(":")
    return path, settings


def find_console(root: Node, section: str = "chosen") -> Node | None:
    path, _ = _stdout_path(root, section)
    if not path.startswith("/") and (table := root.find("aliases")):
        path = table.text(path)
    return root.find(path) if path else None


def write_linux_console(writer: YamlWriter, root: Node, devices: dict[str, Found]) -> None:
    if not (node := find_console(root)):
        writer.put("console", TODO, "The tree has no stdout-path. See /proc/consoles on the board.")
        return
    terminal = next((name for pattern, name in _TERMINALS.items() if node.is_a(pattern)), None)
    alias = re.fullmatch(r"serial(\d+)", aliases(root).get(node, ""))
    uarts = [each.node for each in devices.values() if each.kind == "uart" and each.node.is_enabled]
    if not terminal or not (alias or uarts == [node]):
        writer.put("console", TODO, f"Linux's name for {node}: see /proc/consoles on the board.")
        return
    speed = re.match(r"\d+", _stdout_path(root, "chosen")[1])
    writer.put("console", f"{terminal}{alias[1] if alias else 0}{f',{speed[0]}' if speed else ''}")


def write_secure_console(writer: YamlWriter, root: Node, devices: dict[str, Found]) -> None:
    linuxs, named = find_console(root), find_console(root, "secure-chosen")
    uarts = {
        name: each.node
        for name, each in devices.items()
        if DRIVERS.get(each.driver, NO_DRIVER).kind == "uart"
    }
    free = [name for name, node in uarts.items() if node is not linuxs]
    if secure := [name for name in free if uarts[name].is_secure_only]:
        writer.put("secure_console", min(secure, key=lambda name: uarts[name] is not named))
    elif free:
        note = (
            f"A UART that Linux can do without, and whose pins you can reach: {', '.join(free)}. "
            "Without this key, the secure OS's messages go to Linux's log."
        )
        writer.put("secure_console", TODO, note)
    else:
        reasons = [f"{name} is Linux's console" for name in uarts] + unusable_uarts(root, devices)
        why = first_few(reasons) or "the tree has no UART"
        writer.limits.append(f"the secure OS's messages go to Linux's log, since {why}")
        writer.note(f"There is no `secure_console`: {writer.limits[-1]}.")
