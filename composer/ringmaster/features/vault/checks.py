from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import IMAGE_BASE
from ringmaster.base.units import SIZE
from ringmaster.checks.references import TOO_MANY
from ringmaster.checks.registry import ALL, RESOURCES, Findings, check
from ringmaster.features.vault.analysis import MOST_COUNTERS, counters, uses
from ringmaster.model.system import Enclave

QEMUS_FLASH_SIZE, _QEMUS_SECTOR = 64 << 20, 256 << 10

VAULT_MISSING = Rule(
    "vault-missing",
    "An enclave has `attest`, `keys`, `counters`, `sealed` or `update`, on a board with no vault.",
    "Each rests on a secret or on counters that Linux can't reach. Without those, all devices "
    "share a secret that is in their firmware, and counters start from 0 in each boot.",
    "give the board a `vault`; or write `vault: {accept_risk: true}`, with a `secret` for `keys` "
    "and `sealed`",
)
BAD_VAULT = Rule(
    "bad-vault",
    "A board's `vault` is not two whole sectors that the secure OS alone can reach.",
    "An erase would otherwise clear something else, or Linux could read the device's secret.",
    "name two sectors of secure flash that nothing else uses",
    "vault: {driver: cfi-intel, base: 0x03f81000, sector_size: 256KiB}",
    "board",
)


@check(ALL, each=enclaves)
def board_has_a_vault(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    for place, needs_secret in uses(enclave.settings).items():
        if analysis.board.secure_flash:
            return
        instead, at = analysis.system.vault, enclave.label(*place)
        if not instead.accept_risk:
            yield VAULT_MISSING(f"{analysis.board_name} has no vault for `{place[-1]}`", at)
        elif needs_secret and not instead.secret:
            remedy = "add `secret` to `vault`, with the name of a file in RINGMASTER_SECRETS"
            message = f"`{place[-1]}` needs a secret, and {analysis.board_name} keeps none"
            yield VAULT_MISSING(message, at, analysis.system_tree.key_label("vault"), help=remedy)


@check(RESOURCES)
def counters_fit(analysis: Analysis) -> Findings:
    if len(found := counters(analysis)) > MOST_COUNTERS:
        yield TOO_MANY(
            f"the enclaves need {len(found)} counters, and the vault has {MOST_COUNTERS}",
            analysis.system_tree.key_label("enclaves", found[MOST_COUNTERS].enclave),
            help="use fewer: a sealed folder takes two, and `update` and each user's calendar one",
        )


@check(RESOURCES)
def vault_is_sound(analysis: Analysis) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    if not (vault := board.vault):
        return
    end, at = vault.base + vault.size, label("vault", "base")
    if vault.sector_size.bit_count() != 1 or vault.base % vault.sector_size:
        yield BAD_VAULT(f"{vault.base:#x} starts no sector of {SIZE.show(vault.sector_size)}", at)
    elif not vault.base or end > IMAGE_BASE:
        yield BAD_VAULT(f"it must lie above 0, and below {IMAGE_BASE:#x}", at)
    elif board.is_virtual and (end > QEMUS_FLASH_SIZE or vault.sector_size != _QEMUS_SECTOR):
        yield BAD_VAULT("QEMU's secure flash is the first 64MiB, in sectors of 256KiB", at)
    for name, controller in board.controllers.items():
        if any(each.base < end and vault.base < each.end for each in controller.registers):
            yield BAD_VAULT(f"it lies in `{name}`, which Linux may have", at)
