"""The cores, their timer and their GIC."""

from collections.abc import Iterable

from ringmaster.analysis.gic import GIC_CORES_KEY
from ringmaster.base.limits import PAGE
from ringmaster.base.units import FREQUENCY, SIZE
from ringmaster.model.board import MOST_CORES, MPIDR_LIMIT
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import TODO
from ringmaster.tools.dt_import.addresses import address_cells, rows
from ringmaster.tools.dt_import.interrupts import (
    SHARED_IDS,
    gic_id,
    gic_registers,
    gic_version,
    lines,
    spare_id,
)
from ringmaster.tools.dt_import.tree import Node
from ringmaster.tools.dt_import.yaml_writer import YamlWriter, address, first_few

RATES = range(10**6, 10**9 + 1)
# Armv8.0, and then Armv8.2. None has SVE.
_KNOWN_CORES = (
    r"arm,cortex-a(34|35|53|57|72|73)|brcm,brahma-b53|apm,(potenza|strega)"
    r"|nvidia,tegra(132|186)-denver|qcom,kryo(2[4-8]0)?|samsung,mongoose-m[1-3]"
    r"|arm,cortex-(a(55|75|76|77|78)|x1)|arm,neoverse-n1|qcom,kryo[3-6]\d\d"
)
_WITH_SVE = r"arm,cortex-(a[57]\d\d|x[2-9]\d*)|arm,neoverse-(n[2-9]|v\d)|qcom,kryo7\d\d"


def find_cores(root: Node) -> list[Node]:
    nodes = cpus.children if (cpus := root.find("cpus")) else []
    return [each for each in nodes if each.text("device_type") == "cpu" or each.stem == "cpu"]


def _kinds(cores: Iterable[Node]) -> str:
    return ", ".join(sorted({each.text("compatible") or "unnamed" for each in cores}))


def write_cores(writer: YamlWriter, cores: list[Node]) -> None:
    if kinds := _kinds(each for each in cores if each.is_a(_WITH_SVE)):
        writer.unsupported.append(f"its {kinds} have SVE, which the secure OS doesn't preserve")
    elif kinds := _kinds(each for each in cores if not each.is_a(_KNOWN_CORES)):
        writer.unsupported.append(f"it has cores that are not known to be Armv8.0 or 8.2: {kinds}")
    # In the tree's order, which is Linux's.
    mpidrs = [row[0] for each in cores for row in list(rows(each, "reg", address_cells(each)))[:1]]
    if len(cores) > MOST_CORES:
        writer.unsupported.append(f"it has {len(cores)} cores, and the most is {MOST_CORES}")
        note = f"The tree has {len(cores)} ({_kinds(cores)}). Choose some, and give their `mpidrs`."
        writer.put("cores", TODO, note)
        return
    writer.put("cores", len(cores), f"Of {_kinds(cores)}.")
    if any(each >= MPIDR_LIMIT for each in mpidrs):
        fault = f"its cores' MPIDRs take over 24 bits: {first_few(map(hex, mpidrs))}"
        writer.unsupported.append(fault)
    if len({each for each in mpidrs if each < MPIDR_LIMIT}) != len(cores):
        writer.put("mpidrs", TODO, "The tree doesn't give each core one that can be used.")
    elif mpidrs != list(range(len(cores))):
        note = "If another core boots than the first, move it to the front."
        writer.put("mpidrs", [address(each) for each in mpidrs], note)
    if any(each.text("enable-method") != "psci" for each in cores):
        writer.note('Linux gets its cores only if the tree says `enable-method = "psci"` at boot.')


def write_timer(writer: YamlWriter, root: Node, gic: Node | None) -> None:
    timer = next((each for each in root.walk() if each.is_a(r"arm,armv[78]-timer")), None)
    if not timer:
        writer.unsupported.append("its tree has no generic timer")
    with writer.section("timer"):
        if timer and (rate := timer.number("clock-frequency")) in RATES:
            writer.put("frequency", FREQUENCY.show(rate))
        else:
            note = "Linux prints it as it boots: `arch_timer: cp15 timer(s) running at 24.00MHz`."
            writer.put("frequency", TODO, note)
        if timer and (interrupt := _secure_interrupt(timer, gic)):
            writer.put("interrupt", interrupt)
        else:
            writer.put("interrupt", TODO, "The secure physical timer's GIC ID, which is mostly 29.")


def _secure_interrupt(timer: Node, gic: Node | None) -> int | None:
    names = timer.texts("interrupt-names") or ["sec-phys"]
    line = dict(zip(names, lines(timer), strict=False)).get("sec-phys")
    found = gic_id(line, gic) if line else None
    return None if found in SHARED_IDS else found


def write_gic(writer: YamlWriter, gic: Node | None) -> None:
    if not gic or not (version := gic_version(gic)):
        writer.unsupported.append("it has no GICv2 or GICv3")
        writer.put("gic", TODO, "The tree has none, and Ringmaster can't do without one.")
        return
    distributor, cores = gic_registers(gic)
    stride = int.from_bytes(gic.properties.get("redistributor-stride", b""))
    if any(each.base >= ADDRESS_LIMIT or each.base % PAGE for each in (distributor, cores)):
        writer.unsupported.append(f"its GIC doesn't start at a page below {ADDRESS_LIMIT:#x}")
    if gic.number("#redistributor-regions") > 1:
        writer.unsupported.append("its GIC's redistributors are not all in one region")
    with writer.section("gic"):
        writer.put("version", version)
        writer.put("distributor", address(distributor.base))
        writer.put(GIC_CORES_KEY[version], address(cores.base))
        if stride:
            writer.put("redistributor_size", SIZE.show(stride))
        if doorbell := spare_id(gic):
            note = "No node uses this one. See in the chip's manual that nothing is wired to it."
            writer.put("doorbell", doorbell, note)
        else:
            writer.put("doorbell", TODO, "The tree uses every ID. Take one that Linux can spare.")
