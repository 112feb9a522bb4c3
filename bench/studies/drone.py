"""One mission, flown with the planner as an enclave and as a Linux process, under attack."""

import base64
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import yaml

from compilers import install_sdk
from studies.ground import GroundStation
from studies.keys import Keys
from studies.rig import (
    EXAMPLES,
    PROGRAMS,
    Lines,
    Receiver,
    Rig,
    describe,
    linux_program,
    quicker_board,
    running,
)
from studies.vehicle import Obstacle, Vehicle, forced_disarm

OBJECTIVES = (50j, 40 + 50j, 40 + 5j)
OBSTACLES = (0.5 + 24j, 24 + 50.5j, 39.5 + 24j)

_LONGEST_FLIGHT_MS = 40_000
_START_RADIO = "exec 3<>/dev/ttyS1; stty raw -echo 115200 <&3; radio <&3 >&3 &"
_SECURE_UART = 0x09040000


@dataclass
class Flight:
    ground: GroundStation
    vehicle: Vehicle = field(default_factory=lambda: Vehicle([*map(Obstacle, OBSTACLES)]))
    attacks: dict[str, int] = field(default_factory=dict)
    """Where each had been carried out, as an index into the vehicle's path."""
    uart_refusal: str = ""
    log_files: list[bytes] = field(default_factory=list)

    @property
    def has_arrived(self) -> bool:
        return abs(self.vehicle.place - OBJECTIVES[-1]) < 1

    def note(self, attack: str) -> None:
        self.attacks[attack] = len(self.vehicle.path) - 1

    def fly(self, rig: Rig, until: Callable[[], object] = lambda: False) -> None:
        vehicle = self.vehicle
        rig.until(
            lambda: (
                until()
                or vehicle.fate
                or self.has_arrived
                or vehicle.milliseconds > _LONGEST_FLIGHT_MS
            )
        )


class Study:
    def __init__(self, folder: Path, output: Path) -> None:
        self._folder, self._output, self.keys = folder, output, Keys()
        self._radio = linux_program(folder, "radio", PROGRAMS / "radio.c")

    def protected(self) -> Flight:
        with self._in_enclaves("protected", impostors=1) as (flight, rig):
            vehicle, ground = flight.vehicle, flight.ground
            ground.objectives = [OBJECTIVES[0]]
            flight.fly(rig, lambda: vehicle.place.imag > 3)
            rig.succeed_as_root("killall -USR1 radio")
            ground.objectives = [*OBJECTIVES]
            flight.note("Linux alters the objectives")
            flight.fly(rig, lambda: vehicle.place.imag > 40)
            # No driver of Linux's has this port, so it goes for the data register itself.
            frame = " ".join(map(str, forced_disarm()))
            writes = f"for b in {frame}; do devmem {_SECURE_UART} 32 $b || break; done"
            flight.uart_refusal = rig.as_root(writes)
            flight.note("Linux sends “disarm”")
            flight.fly(rig, lambda: vehicle.place.real > 3 and vehicle.place.imag > 45)
            rig.succeed_as_root("kill -9 $(cat /run/ringmaster-planner.launcher /run/*planner.pid)")
            flight.note("Linux kills the proxy")
            files = rig.succeed_as_root("for f in /var/lib/flights/*; do base64 $f; echo ,; done")
            flight.log_files = [*map(base64.b64decode, files.split(",")[:-1])]
            flight.fly(rig, lambda: vehicle.place.real > 36 and vehicle.place.imag < 48)
            rig.crash_linux()
            flight.note("Linux crashes")
            flight.fly(rig)
        return flight

    def recovered(self) -> Flight:
        """The last two objectives can reach the drone only through a fresh Linux."""
        with self._in_enclaves("recovered", variant="restarting") as (flight, rig):
            flight.ground.objectives = [OBJECTIVES[0]]
            flight.fly(rig, lambda: flight.vehicle.place.imag > 5)
            rig.crash_linux()
            flight.note("Linux crashes")
            rig.await_linux()
            flight.note("Linux is back")
            heard = len(flight.ground.reports)
            flight.ground.objectives = [*OBJECTIVES]
            rig.succeed_as_root(_START_RADIO)
            flight.fly(rig, lambda: "position" in flight.ground.reports[heard:])
            flight.note("the link resumes")
            flight.fly(rig)
        return flight

    def hijacked(self) -> Flight:
        with self._unprotected() as (flight, rig):
            flight.fly(rig, lambda: flight.vehicle.place.imag > 40)
            frame = "".join(f"\\{byte:03o}" for byte in forced_disarm())
            rig.succeed_as_root(f"printf '{frame}' >/dev/ttyS2")
            flight.note("Linux sends “disarm”")
            flight.fly(rig)
        return flight

    def killed(self) -> Flight:
        with self._unprotected() as (flight, rig):
            vehicle = flight.vehicle
            flight.fly(rig, lambda: vehicle.place.real > 3 and vehicle.place.imag > 45)
            rig.succeed_as_root("killall -9 planner")
            flight.note("Linux kills the planner")
            flight.fly(rig)
        return flight

    @contextmanager
    def _in_enclaves(
        self, name: str, impostors: int = 0, variant: str = ""
    ) -> Iterator[tuple[Flight, Rig]]:
        flight = Flight(GroundStation(self.keys, impostors))
        vehicle = flight.vehicle

        def autopilot(data: bytes) -> bytes:
            if not data:
                # The first bytes are lost as the secure OS sets the UART up.
                for _ in range(3):
                    vehicle.greet()
            vehicle.hear(data, sets_clock=True)
            return vehicle.take_output()

        enclaves = {
            "planner": {"env": self.keys.for_planner()},
            "logger": {"env": self.keys.for_logger()},
        }
        with self._running(name, enclaves, {}, {"uart1": autopilot}, flight.ground, variant) as rig:
            yield flight, rig

    @contextmanager
    def _unprotected(self) -> Iterator[tuple[Flight, Rig]]:
        flight = Flight(GroundStation(self.keys))
        vehicle, flight.ground.objectives = flight.vehicle, [*OBJECTIVES]
        metronome = {"source": str(PROGRAMS / "metronome"), "devices": ["uart1"], "core": 1}
        metronome |= {"period": "10ms", "budget": "200us", "memory": "32KiB"}
        enclaves = {"planner": None, "logger": None, "metronome": metronome}
        rigs: list[Rig] = []

        def tick(words: list[str]) -> None:
            if rigs and words[:1] == ["time"]:
                vehicle.advance_to(int(words[1]))
                rigs[0].send("ttyS2", vehicle.take_output())

        ports: dict[str, Receiver] = {"uart1": Lines(tick), "ttyS2": vehicle.hear}
        with self._running("unprotected", enclaves, self._planner, ports, flight.ground) as rig:
            variables = self.keys.for_planner() | {"KEY": self.keys.secret_files()["planner.key"]}
            settings = shlex.join(f"{name}={value}" for name, value in variables.items())
            rig.succeed_as_root("exec 4<>/dev/ttyS2; stty raw -echo 115200 <&4")
            rig.succeed_as_root(f"env {settings} realtime planner /dev/ttyS2 &")
            rigs.append(rig)
            yield flight, rig

    @contextmanager
    def _running(
        self,
        name: str,
        enclaves: Mapping[str, object],
        files: dict[str, Path],
        ports: dict[str, Receiver],
        ground: GroundStation,
        variant: str = "",
    ) -> Iterator[Rig]:
        variants = yaml.safe_load((EXAMPLES / "systems/drone.yaml").read_text())["variants"]
        changes, path = variants.get(variant, {}), self._folder / f"{name}.yaml"
        board = quicker_board(self._folder, changes.get("board", "qemu-virt"))
        description = describe(
            path, "drone", enclaves, files | self._radio, board, changes.get("linux")
        )
        (secrets := self._folder / "secrets").mkdir(mode=0o700, exist_ok=True)
        for file, value in self.keys.secret_files().items():
            (secrets / file).write_text(value)
        with running(description, self._output, {"ttyS1": ground.hear, **ports}, secrets) as rig:
            rig.succeed_as_root(_START_RADIO)
            yield rig

    @cached_property
    def _planner(self) -> dict[str, Path]:
        sdk = self._folder / "sdk"
        install_sdk(sdk)
        sources = sorted(EXAMPLES.glob("enclaves/drone/planner/*.c"))
        archives = [sdk / f"posix/lib/libmbed{part}.a" for part in ("tls", "x509", "crypto")]
        headers = f"-idirafter{sdk}/posix/include"
        return linux_program(self._folder, "planner", headers, *sources, *archives)
