"""Keeping the memory small and clean."""

from graphmind.operations.housekeeping import (
    audit,
    cleanup_plan,
    consolidate,
    counterfactual,
    dream,
    maintenance,
    purge,
    session_start,
)

__all__ = ["audit", "cleanup_plan", "consolidate", "counterfactual", "dream", "maintenance", "purge", "session_start"]
