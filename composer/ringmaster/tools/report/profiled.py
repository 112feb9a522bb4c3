"""Holds a profile against the system as it is now."""

from pathlib import Path

from ringmaster import compiler
from ringmaster.base.errors import UsageError
from ringmaster.base.text import only_if, shortened, visible
from ringmaster.tools.profile.formats import as_table
from ringmaster.tools.profile.record import read_profile
from ringmaster.tools.report.subject import Subject, product_title


class ReviewedProfile:
    def __init__(self, subject: Subject, path: Path) -> None:
        profile = read_profile(path)
        stamp, lenient = profile.system, compiler.despite_timing(subject.product)
        if subject.name and (stamp.name, stamp.variant) != (subject.name, subject.analysis.variant):
            title = product_title(stamp.name, stamp.variant)
            message = f"{path} is a profile of {title}, and not of {subject.title}"
            raise UsageError(
                visible(shortened(message)), "profile this one, or leave out --profile"
            )
        self.is_stale = not lenient.ok or stamp.digest != compiler.make_plan(lenient).digest
        table = as_table(profile)
        warning = "These figures and grants are those of an earlier form of this system. "
        self.table = table._replace(lead=only_if(self.is_stale, warning) + table.lead)
