"""pyRTA's fixed-priority responses, for a JSON list of [budget, period], most urgent first."""

import json
import sys
from pathlib import Path

from response_time_analysis import fp, model

pairs = json.loads(Path(sys.argv[1]).read_bytes())
tasks = [
    model.Task(
        model.Sporadic(period),
        model.FullyPreemptive(model.WCET(budget)),
        model.Deadline(period),
        model.Priority(len(pairs) - rank),
    )
    for rank, (budget, period) in enumerate(pairs)
]
everything, processor = model.taskset(*tasks), model.IdealProcessor()
print(json.dumps([fp.rta(everything, task, processor).response_time_bound for task in tasks]))
