from ringmaster.analysis.core import Analysis
from ringmaster.base.units import SIZE
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.features.windows.analysis import ROOM, placed_windows, span_of
from ringmaster.model.rules import OUT_OF_RANGE


@check(RESOURCES)
def windows_can_be_addressed(analysis: Analysis) -> Findings:
    for name, own in placed_windows(analysis).items():
        if span_of(own) > ROOM:
            message = f"the regions and devices of `{name}` take over {SIZE.show(ROOM)}"
            at = analysis.system_tree.key_label("enclaves", name)
            yield OUT_OF_RANGE(message, at, help="give its devices a smaller `size`")
