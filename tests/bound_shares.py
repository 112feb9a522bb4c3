"""How close measured responses come to their bounds, and what the rest of a bound is."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from statistics import median, quantiles

from ringmaster.analysis.schedule import CoreSchedule
from ringmaster.timing import edf, fixed_priority
from ringmaster.timing.tasks import Costs, Effort

LEAST_SHARE, MEDIAN_SHARE = 0.6, 0.9
# In the worst case, both of a job's paths through the kernel wait once more for the other core.
EXTRA_TURNS = 20_000


@dataclass(frozen=True)
class Response:
    """An enclave's worst, in nanoseconds."""

    policy: str
    core: CoreSchedule
    position: int
    worst: int

    @property
    def bound(self):
        return self.core.entries[self.position].response

    @property
    def share(self):
        return self.worst / self.bound

    def bound_with(self, costs):
        tasks = [each.task for each in self.core.entries]
        analysis = edf.tighter_bounds if self.policy == "edf" else fixed_priority.response_times
        return analysis(tasks, costs, Effort())[self.position]

    @property
    def ideal(self):
        return self.bound_with(Costs())

    def if_each_job_spares(self, unused):
        return self.bound_with(replace(self.core.costs, per_job=self.core.costs.per_job - unused))

    @property
    def jobs(self):
        """How many jobs' overheads the bound holds."""
        return round((self.bound - self.if_each_job_spares(100)) / 100)

    @property
    def paid(self):
        """The overhead of each job that would give the measured response."""

        def response(cost):
            return self.bound_with(Costs(per_job=cost))

        return bisect_right(range(self.core.costs.per_job), self.worst, key=response)


def responses_of(policy, schedule, worst):
    return [
        Response(policy, core, position, worst[entry.entity.enclave])
        for core in schedule
        for position, entry in enumerate(core.entries)
        if entry.entity.enclave
    ]


def summary(title, shares):
    low = sum(each < LEAST_SHARE for each in shares)
    return (
        f"{title}: {len(shares)} enclaves, {min(shares):.1%} to {max(shares):.1%}, "
        f"median {median(shares):.1%}, {low} under {LEAST_SHARE:.0%}"
    )


def profile(title, responses):
    def middle(values):
        return f"{median(values) / 1000:.1f} us"

    jobs, paid = [each.jobs for each in responses], [each.paid for each in responses]
    low, _, high = (round(each / 1000, 1) for each in quantiles(paid))
    return (
        f"{title}, medians: bound {middle([each.bound for each in responses])}, "
        f"response {middle([each.worst for each in responses])}, "
        f"without overheads {middle([each.ideal for each in responses])}, "
        f"jobs in the bound {median(jobs):g} ({min(jobs)} to {max(jobs)}), "
        f"each allowed {middle([each.core.costs.per_job for each in responses])} "
        f"and paying {middle(paid)} (quartiles {low} and {high})"
    )


def floor(responses):
    """What the same systems would reach, if jobs left less of their allowance unused."""

    def shares(unused):
        return [each.if_each_job_spares(unused) / each.bound for each in responses]

    steps = range(0, EXTRA_TURNS, 100)
    most = steps[bisect_right(steps, False, key=lambda each: min(shares(each)) < LEAST_SHARE) - 1]
    return (
        summary(f"if each job spared only {EXTRA_TURNS // 1000} us", shares(EXTRA_TURNS))
        + f"; for none to be, it could spare {most / 1000} us"
    )
