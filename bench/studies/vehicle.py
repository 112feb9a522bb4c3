"""A multicopter and its autopilot, which fly level towards the last position that they were sent.

Places are complex numbers: metres north, and metres east as the imaginary part.
"""

import cmath
import io
import math
from dataclasses import dataclass
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

CRUISE, ACCELERATION, RADIUS = 10.0, 12.0, 0.5
SENSOR_RANGE, SECTORS = 20.0, 72

STEP_MS, _POSITION_MS, _RANGES_MS, _HEARTBEAT_MS = 10, 50, 100, 500
_FORCE = 21196  # disarms even in flight


@dataclass
class Obstacle:
    """It is not there until the vehicle is nearly on it."""

    centre: complex
    radius: float = 3.0
    appears_within: float = 16.0
    appeared_at: int | None = None
    """An index into the vehicle's path."""

    def range_from(self, place: complex, direction: complex) -> float:
        offset = (self.centre - place) / direction
        if offset.real <= 0 or abs(offset.imag) >= self.radius:
            return math.inf
        return offset.real - math.sqrt(self.radius**2 - offset.imag**2)


def forced_disarm() -> bytes:
    line = io.BytesIO()
    command = mavlink.MAV_CMD_COMPONENT_ARM_DISARM
    mavlink.MAVLink(line, 255).command_long_send(1, 1, command, 0, 0, _FORCE, 0, 0, 0, 0, 0)
    return line.getvalue()


class Vehicle:
    def __init__(self, obstacles: list[Obstacle]) -> None:
        self.obstacles = obstacles
        self.place = self._speed = self._target = 0j
        self.path = [self.place]
        self.milliseconds = 0
        self.fate: str | None = None
        self.has_planner = False
        self.stray_bytes = 0
        """What has come since the planner's first message, and was not MAVLink."""
        self._unsent = io.BytesIO()
        self._link = mavlink.MAVLink(self._unsent, 1, 1)
        self._link.robust_parsing = True

    def hear(self, data: bytes, sets_clock: bool = False) -> None:
        messages: list[Any] = self._link.parse_buffer(data) or []
        for message in messages:
            kind = message.get_type()
            if kind == "BAD_DATA":
                self.stray_bytes += len(message.data) * self.has_planner
            elif kind == "HEARTBEAT":
                self.has_planner = True
            elif kind == "SYSTEM_TIME" and sets_clock:
                self.advance_to(message.time_boot_ms)
            elif kind == "SET_POSITION_TARGET_LOCAL_NED":
                self._target = complex(message.x, message.y)
            elif kind == "COMMAND_LONG" and message.param2 == _FORCE:
                self.fate = self.fate or "disarmed"

    def greet(self) -> None:
        kind, mode = mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_MODE_GUIDED_ARMED
        self._link.heartbeat_send(kind, 0, mode, 0, mavlink.MAV_STATE_ACTIVE)

    def take_output(self) -> bytes:
        output = self._unsent.getvalue()
        self._unsent.seek(0)
        self._unsent.truncate()
        return output

    def advance_to(self, milliseconds: int) -> None:
        if not self.milliseconds:
            self.milliseconds = milliseconds - milliseconds % STEP_MS
        while self.milliseconds + STEP_MS <= milliseconds:
            self.milliseconds += STEP_MS
            if not self.fate:
                self._move()
                self._report()

    def clearance(self, obstacle: Obstacle) -> float:
        return min(abs(obstacle.centre - place) for place in self.path) - obstacle.radius - RADIUS

    def _move(self) -> None:
        seconds, way = STEP_MS / 1000, self._target - self.place
        wanted = cmath.rect(min(CRUISE, 2 * abs(way)), cmath.phase(way))
        change = wanted - self._speed
        self._speed += cmath.rect(min(abs(change), ACCELERATION * seconds), cmath.phase(change))
        self.place += self._speed * seconds
        self.path.append(self.place)
        for obstacle in self.obstacles:
            distance = abs(obstacle.centre - self.place)
            if obstacle.appeared_at is None and distance < obstacle.appears_within:
                obstacle.appeared_at = len(self.path) - 1
            if distance < obstacle.radius + RADIUS:
                self.fate = "collided"

    def _report(self) -> None:
        now, place, speed = self.milliseconds, self.place, self._speed
        if now % _HEARTBEAT_MS == 0:
            self.greet()
        if self.has_planner and now % _POSITION_MS == 0:
            self._link.local_position_ned_send(
                now, place.real, place.imag, -10, speed.real, speed.imag, 0
            )
        if self.has_planner and now % _RANGES_MS == 0:
            most = round(SENSOR_RANGE * 100)
            ranges = [round(min(self._range(n) * 100, most + 1)) for n in range(SECTORS)]
            laser = mavlink.MAV_DISTANCE_SENSOR_LASER
            self._link.obstacle_distance_send(now * 1000, laser, ranges, 360 // SECTORS, 0, most)

    def _range(self, sector: int) -> float:
        direction = cmath.rect(1, math.tau * sector / SECTORS)
        present = (each for each in self.obstacles if each.appeared_at is not None)
        return min((each.range_from(self.place, direction) for each in present), default=math.inf)
