"""The init scripts and systemd units that start the proxies, and the user's services."""

from ringmaster.backends.templates import rendered
from ringmaster.base.output import File
from ringmaster.plan.system import Plan


def launcher_files(plan: Plan) -> dict[str, File]:
    files = {}
    for each in plan.linux.launchers:
        files[each.name] = rendered(plan, "launchers/launcher.sh", True, launcher=each)
        unit = rendered(plan, "launchers/unit.service", launcher=each)
        files[f"systemd/{each.name}.service"] = unit
    for service in plan.linux.services:
        files[service.name] = rendered(plan, "launchers/service.sh", True, service=service)
        unit = rendered(plan, "launchers/own.service", service=service)
        files[f"systemd/{service.name}.service"] = unit
    if plan.linux.folders:
        files["systemd/tmpfiles.conf"] = rendered(plan, "launchers/tmpfiles.conf")
    return files
