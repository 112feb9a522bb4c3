from itertools import product

from ringmaster.analysis.core import Analysis, Entry, entries
from ringmaster.analysis.ownership import valid_claims
from ringmaster.analysis.reach import controllers_over, is_confined
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import PAGE
from ringmaster.checks.memory import misaligned
from ringmaster.checks.references import missing
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.regions import SharedRegion
from ringmaster.model.rules import KEYS_CONFLICT

USERS = {"writers": "enclave", "readers": "enclave", "devices": "device"}

REGION_UNWRITTEN = Rule(
    "region-unwritten",
    "Nothing can write a region.",
    "It would hold only zeroes.",
    "list an enclave under `writers`",
    "regions:\n  r: {size: 4KiB, readers: [a]}\nenclaves:\n  a: {}",
)
REGION_OUT_OF_REACH = Rule(
    "region-out-of-reach",
    "A region lists a device that can't use it for DMA.",
    "The device must be a bus master, whose owner may read or write the region. One that is "
    "confined to Linux's RAM can't reach it.",
    "remove the device from the region's `devices`",
    "regions:\n  r: {size: 4KiB, writers: [a], devices: [gpio1]}\nenclaves:\n  a: {}",
)


def regions(analysis: Analysis) -> list[Entry[SharedRegion]]:
    return entries(analysis.system.regions, analysis.system_tree, "regions")


@check(RESOURCES, each=regions)
def region_is_whole_pages(_: Analysis, region: Entry[SharedRegion]) -> Findings:
    if region.settings.size % PAGE:
        yield misaligned(region.settings.size, region.label("size"))


@check(RESOURCES, each=lambda analysis: product(regions(analysis), ("writers", "readers")))
def users_exist(analysis: Analysis, side: tuple[Entry[SharedRegion], str]) -> Findings:
    region, key = side
    for position, user in enumerate(getattr(region.settings, key)):
        yield from missing("enclave", user, analysis.system.enclaves, region.label(key, position))


@check(RESOURCES, each=regions)
def rights_are_plain(_: Analysis, region: Entry[SharedRegion]) -> Findings:
    given = region.settings
    if not given.writers and not given.devices:
        yield REGION_UNWRITTEN(f"`{region.name}` has no writer", region.key_label())
    writers = {name: position for position, name in enumerate(given.writers)}
    for position, name in enumerate(given.readers):
        if name in writers:
            places = region.label("readers", position), region.label("writers", writers[name])
            remedy = "keep it in one list: a writer may read too"
            yield KEYS_CONFLICT(f"`{name}` is both a reader and a writer", *places, help=remedy)


@check(RESOURCES, each=regions)
def masters_reach_the_region(analysis: Analysis, region: Entry[SharedRegion]) -> Findings:
    given, board = region.settings, analysis.board
    for position, name in enumerate(given.devices):
        owners = {each.owner.name for each in valid_claims(analysis).get(name, ())}
        at = region.label("devices", position)
        if owners.isdisjoint((*given.writers, *given.readers)):
            yield REGION_OUT_OF_REACH(f"no user of `{region.name}` owns `{name}`", at)
            continue
        over = controllers_over(board, board.devices[name]).items()
        masters = [key for key, each in over if "dma" in each.controls]
        if not masters:
            yield REGION_OUT_OF_REACH(f"{name} is not a bus master of {analysis.board_name}", at)
        elif all(is_confined(board, key) for key in masters):
            yield REGION_OUT_OF_REACH(f"the DMA of {name} is confined to Linux's RAM", at)
