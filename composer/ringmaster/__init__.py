"""Composes TrustZone systems: load, model, rules and timing, plan, render, build, run."""
