"""What a system carries only if it declares it. A feature may use those before it."""

from ringmaster.features.atomic import AtomicSections
from ringmaster.features.attestation import Attestation
from ringmaster.features.buses import Buses
from ringmaster.features.calls import CallsFromLinux
from ringmaster.features.channels import Channels
from ringmaster.features.drivers import Drivers
from ringmaster.features.labels import FlowLabelling
from ringmaster.features.linux_log import LinuxLog
from ringmaster.features.linux_restart import LinuxRestart
from ringmaster.features.names import Names
from ringmaster.features.networks import Networks
from ringmaster.features.receivers import Receivers
from ringmaster.features.regions import Regions
from ringmaster.features.sealed import SealedFiles
from ringmaster.features.smmu import Smmu
from ringmaster.features.spools import Spools
from ringmaster.features.supervision import Supervision
from ringmaster.features.tasks import Tasks
from ringmaster.features.updates import Updates
from ringmaster.features.vault import Vault
from ringmaster.features.windows import Windows

FEATURES = (
    Names(),
    Networks(),
    Tasks(),
    Channels(),
    Buses(),
    Regions(),
    Drivers(),
    Windows(),
    Smmu(),
    Vault(),
    Attestation(),
    SealedFiles(),
    Updates(),
    CallsFromLinux(),
    AtomicSections(),
    Receivers(),
    Spools(),
    Supervision(),
    LinuxRestart(),
    LinuxLog(),
    FlowLabelling(),
)
