from ringmaster.analysis.core import Analysis
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.ownership import valid_claims
from ringmaster.analysis.reach import controllers_over
from ringmaster.base.addresses import AddressRange, Placed, overlap, pages_of
from ringmaster.checks.address_map import NOT_ALIGNED, RANGES_OVERLAP
from ringmaster.checks.isolation import unknown_controller
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.devices import Smmu
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE

SMMU_SIZE = 0x20000


def has_owned_master(analysis: Analysis) -> bool:
    board = analysis.board
    owned = (controllers_over(board, board.devices[name]) for name in valid_claims(analysis))
    return any(
        name in each for each in owned for smmu in _smmus(analysis) for name in smmu.confines
    )


def _smmus(analysis: Analysis) -> list[Smmu]:
    return [analysis.board.smmu] if analysis.board.smmu else []


@check(RESOURCES, each=_smmus)
def smmu_is_for_stage2(analysis: Analysis, _: Smmu) -> Findings:
    if analysis.board.isolation == "bus":
        at, remedy = analysis.board_tree.key_label("smmu"), "remove it: the bus confines DMA"
        yield KEYS_CONFLICT("only a `stage2` board has `smmu`", at, help=remedy)


@check(RESOURCES, each=_smmus)
def smmu_confines_controllers(analysis: Analysis, smmu: Smmu) -> Findings:
    for position, name in enumerate(smmu.confines):
        if name not in analysis.board.controllers:
            at = analysis.board_tree.label("smmu", "confines", position)
            yield unknown_controller(analysis, name, analysis.board.controllers, at)


@check(RESOURCES, each=_smmus)
def smmu_is_out_of_linuxs_reach(analysis: Analysis, smmu: Smmu) -> Findings:
    board, at = analysis.board, analysis.board_tree.label("smmu", "base")
    if smmu.base % (SMMU_SIZE // 2):
        yield NOT_ALIGNED("an SMMU starts at a multiple of 64KiB", at, help="correct its `base`")
    others: list[tuple[str, Placed]] = [*board.devices.items()]
    others += ((f"`{n}`", part) for n, each in board.controllers.items() for part in each.registers)
    others += [("the GIC", gic_distributor(board)), ("the GIC", gic_cores(board))]
    others += (("RAM", each.region) for each in board.memory.ranges)
    own = pages_of(AddressRange(smmu.base, SMMU_SIZE))
    for name in dict.fromkeys(name for name, place in others if overlap(own, pages_of(place))):
        yield RANGES_OVERLAP(f"the SMMU overlaps {name}", at)


@check(RESOURCES, each=_smmus)
def frames_are_linuxs(analysis: Analysis, smmu: Smmu) -> Findings:
    """Otherwise a card could write what Linux itself can't."""
    found = analysis.board.controllers
    parts = [part for name in smmu.confines if name in found for part in found[name].registers]
    if not found.keys() >= {*smmu.confines}:
        return
    for position, frame in enumerate(smmu.msi_frames):
        if not any(part.base <= frame.base < frame.end <= part.end for part in parts):
            at = analysis.board_tree.label("smmu", "msi_frames", position)
            remedy = "list it among the `registers` of a controller that the SMMU confines"
            yield OUT_OF_RANGE("this frame belongs to no such controller", at, help=remedy)
