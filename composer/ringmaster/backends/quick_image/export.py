"""`ringmaster export`: every file that a lock pins, in a folder that replaces the mirror."""

from collections.abc import Sequence
from pathlib import Path

from ringmaster.backends.quick_image.dependencies import inputs_of
from ringmaster.backends.quick_image.downloads import EXPORTED_LOCK, downloaded
from ringmaster.backends.quick_image.inputs import Mirror, completed_lock, keep_lock, obtain_inputs
from ringmaster.backends.quick_image.packages import INPUTS, RUST
from ringmaster.backends.quick_image.rust import crate_files
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder, progress
from ringmaster.base.output import File, claim_argument, exclusive
from ringmaster.plan.system import Plan


def export_inputs(plans: Sequence[Plan], lock_path: Path, folder: Path) -> None:
    """The lock first gains what any of the products needs, so that none has to ask the mirror."""
    cache = cache_folder()
    mirror = Mirror(cache)
    with claim_argument(folder) as output:
        needed = {name for plan in plans for name in inputs_of(plan)}
        lock = completed_lock(mirror, lock_path, needed)
        files = {EXPORTED_LOCK: File(lock.as_bytes())}
        with exclusive(cache / "apt"):
            for name in (name for name in INPUTS if name in lock.inputs):
                try:
                    paths = downloaded(cache, mirror.archive_of(name), lock.inputs[name])
                except RingmasterError:
                    if name in needed:
                        raise
                    progress(f"leaving out {name}, which can't be had and no variant needs")
                else:
                    files |= {path.name: File(path) for path in paths}
        keep_lock(lock_path, lock)
        if RUST in needed:
            enclaves = (enclave for plan in plans for enclave in plan.enclaves)
            crates = crate_files(enclaves, cache, obtain_inputs(cache, lock_path, [RUST]))
            files |= {path.name: File(path) for path in crates}
        output.publish(files)
