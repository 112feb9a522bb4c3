"""What ties a drill's JSON to the system that was drilled."""

import json
from typing import Any

from ringmaster.output import File, fingerprint
from ringmaster.plan import Plan

# Where a file lies makes no difference, and nor do the other products.
_LEFT_OUT: dict[str, Any] = {
    **dict.fromkeys(("board", "include", "variants"), True),
    "enclaves": {"__all__": {"source", "binary"}},
    "linux": {"files", "layers"},
}


def digest(plan: Plan) -> str:
    """Changes with the description's values, the board's, and the enclaves' programs."""
    system = plan.project.system.model_dump(exclude=_LEFT_OUT, exclude_defaults=True)
    values = json.dumps([system, plan.board.model_dump(exclude_defaults=True)], sort_keys=True)
    programs = {
        f"{enclave.name}/{name}": File(content)
        for enclave in plan.enclaves
        for name, content in enclave.sources.files.items()
    }
    return fingerprint({"": File(values.encode()), **programs})


def stamped(drill_json: str, plan: Plan) -> str:
    system = {"name": plan.name, "variant": plan.project.variant, "digest": digest(plan)}
    return json.dumps(json.loads(drill_json) | {"system": system}, indent=2)
