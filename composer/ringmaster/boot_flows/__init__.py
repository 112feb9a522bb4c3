"""How a board's firmware is assembled and loaded. Each has a Makefile in firmware/."""

from ringmaster.boot_flows import flash, sd_card, u_boot

BOOT_FLOWS = (u_boot, sd_card, flash)
"""Modules, with their checks and `plan_boot`. That gives None for another flow's board."""
