"""Frozen, typed descriptions. Time is integer nanoseconds, and size is integer bytes."""
