"""The Open POSIX Test Suite gives the same results in an enclave as on Linux."""

import pytest

from conformance import TARGET, compare, report

pytestmark = pytest.mark.campaign


def test_the_cases_agree_and_most_of_them_pass():
    comparison = compare()
    passes = [name for name, outcome in comparison.enclave.items() if outcome.ending == "0"]
    print(report(comparison))

    assert comparison.agreement >= TARGET
    # A runner that left cases out, or broke them on both sides, would agree too.
    assert len(set(passes) - set(comparison.differing)) >= 1100
