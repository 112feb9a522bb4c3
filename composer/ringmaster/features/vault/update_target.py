"""What a signed update is bound to."""

import hashlib
import json

from ringmaster.analysis.core import Analysis

# An update may be built in another way, and nothing else may differ.
_HOW_IT_IS_BUILT = {
    *("source", "binary", "recipe", "libraries", "cflags", "include_paths", "exclude"),
    *("accept_unsupported", "expect", "update"),
}


def target_of(analysis: Analysis, enclave: str) -> bytes:
    """Of the values as they are written, so that another release of Ringmaster agrees."""
    given = (analysis.as_written or analysis).system.enclaves[enclave]
    settings = given.model_dump(exclude=_HOW_IT_IS_BUILT, exclude_defaults=True)
    identity = [analysis.system.name, analysis.variant, enclave, settings]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
