"""The Open POSIX Test Suite gives the same results in an enclave as on Linux."""

import pytest

from conformance import TARGET, compare, report
from posix_suite import Suite

pytestmark = pytest.mark.campaign


@pytest.mark.headline
def test_the_first_case_of_each_call_agrees_unless_the_manual_says_why_not(lab):
    sample = [name for name in Suite().names() if name.endswith("/1-1")]
    sample.remove("interfaces/clock/1-1")  # it spins until the time limit, on both sides
    comparison = compare(sample, work=lab.folder)
    passes = [name for name, outcome in comparison.enclave.items() if outcome.ending == "0"]
    explained = {f"interfaces/{call}/1-1" for call in ("mmap", "munmap", "pthread_setcanceltype")}
    print(report(comparison, with_output=True))

    assert set(comparison.differing) <= explained
    assert comparison.agreement >= TARGET
    assert len(passes) >= 135


def test_the_cases_agree_and_most_of_them_pass():
    comparison = compare()
    passes = [name for name, outcome in comparison.enclave.items() if outcome.ending == "0"]
    print(report(comparison))

    assert comparison.agreement >= TARGET
    # A runner that left cases out, or broke them on both sides, would agree too.
    assert len(set(passes) - set(comparison.differing)) >= 1100
