"""Schedulability of one core, in integer nanoseconds. It knows nothing of descriptions."""
