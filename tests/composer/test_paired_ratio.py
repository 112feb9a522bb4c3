"""The benchmarks' interval, against the sign test's published ranks."""

import pytest

from pairs import paired_ratio


@pytest.mark.parametrize(
    ("pairs", "lowest", "highest"), [(3, 1, 3), (6, 1, 6), (10, 2, 9), (20, 6, 15), (100, 40, 61)]
)
def test_the_interval_ends_at_the_ranks_of_95_percent(pairs, lowest, highest):
    ranks = range(pairs, 0, -1)
    # The baseline drifts, and each pair's ratio is still its rank.
    baseline = [1 + turn for turn in range(pairs)]
    ours = [rank * each for rank, each in zip(ranks, baseline, strict=True)]

    assert paired_ratio(ours, baseline) == ((pairs + 1) / 2, lowest, highest)
