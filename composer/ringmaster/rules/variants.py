"""The variants' names and number. Each variant is then judged as a system of its own."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.faults import BAD_NAME
from ringmaster.model.project import MAX_VARIANTS, Project, slug
from ringmaster.model.system import BASE
from ringmaster.rules.programs import collisions

TOO_MANY_VARIANTS = Rule(
    "too-many-variants",
    f"A description has more than {MAX_VARIANTS} variants.",
    "Each is checked as a whole system, and is a job in the pipeline.",
    "divide them among descriptions that include one base",
)


def variants_are_distinct(project: Project) -> Iterator[Diagnostic]:
    for name in project.system.variants:
        if slug(name) == BASE:
            at = project.system_tree.key_label("variants", name)
            message = f"`{BASE}` stands for the description with no variant"
            yield BAD_NAME(message, at, help="choose another name")
    yield from collisions(project, "variants", project.system.variants)


def variants_are_few_enough(project: Project) -> Iterator[Diagnostic]:
    if (count := len(project.system.variants)) > MAX_VARIANTS:
        message = f"there are {count} variants, and the limit is {MAX_VARIANTS}"
        yield TOO_MANY_VARIANTS(message, project.system_tree.label("variants"))


RULES = (variants_are_distinct, variants_are_few_enough)
