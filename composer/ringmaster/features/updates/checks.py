from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.units import NANOSECONDS, at_most
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.system import Enclave

_MAKE_KEYS = (
    "make the pair with `openssl ecparam -name prime256v1 -genkey -noout -out maker.pem` and "
    "`openssl ec -in maker.pem -pubout -out maker.pub`, and name the second"
)

UPDATE_NEEDS_PROXY = Rule(
    "update-needs-proxy",
    "An enclave has `update`, and starts at boot.",
    "Linux keeps the updates, so the enclave can start only once its proxy has brought one.",
    "add `start: proxy`, or keep what must run without Linux in another enclave",
    "enclaves:\n  a: {update: {key: maker.pub}}",
)
BAD_UPDATE_KEY = Rule(
    "bad-update-key",
    "An enclave's `update.key` is not a public P-256 key in PEM form.",
    "The firmware holds the public half alone. The private half stays with whoever signs updates.",
    _MAKE_KEYS,
    "enclaves:\n  a: {start: proxy, shared_memory: 16KiB, update: {key: maker.pub}}",
)
TRIAL_TOO_SHORT = Rule(
    "trial-too-short",
    "An update's `trial` would be over before the enclave's watchdog could expire.",
    "A version that hangs at once would be recorded as good, and could then never fall back.",
    "give `trial` more than `start_timeout` and the longest `watchdog` together",
)


def makers_key(analysis: Analysis, enclave: str) -> bytes:
    """Its two coordinates. Raises BadInput."""
    # `check` starts sooner without these.
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    path = analysis.path_at("enclaves", enclave, "update", "key")
    if not path.is_file():
        raise BadInput(BAD_UPDATE_KEY, f"{path} is not a file")
    if b"PRIVATE KEY" in (text := path.read_bytes()):
        raise BadInput(BAD_UPDATE_KEY, f"{path} is a private key")
    try:
        key = serialization.load_pem_public_key(text)
    except (ValueError, UnsupportedAlgorithm):
        raise BadInput(BAD_UPDATE_KEY, f"{path} is not a public key in PEM form") from None
    if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
        raise BadInput(BAD_UPDATE_KEY, f"{path} is not a P-256 key")
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    return key.public_bytes(*form)[1:]


@check(ALL, each=enclaves)
def updates_can_be_taken(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    if not enclave.settings.update:
        return
    if enclave.settings.start != "proxy":
        yield UPDATE_NEEDS_PROXY(f"no proxy brings `{enclave.name}`", enclave.key_label("update"))
        return
    try:
        makers_key(analysis, enclave.name)
    except BadInput as problem:
        yield problem.at(enclave.label("update", "key"))


@check(ALL, each=enclaves)
def trial_outlasts_a_hang(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    given = enclave.settings
    if not given.update:
        return
    longest = max(given.watchdog or 0, 0, *(each.watchdog or 0 for each in given.tasks.values()))
    needed = (given.start_timeout or max(NANOSECONDS, longest)) + longest
    if longest and given.update.trial <= needed:
        message = f"`{enclave.name}` can hang unnoticed for {at_most(needed)} after its start"
        yield TRIAL_TOO_SHORT(message, enclave.label("update", "trial"))
