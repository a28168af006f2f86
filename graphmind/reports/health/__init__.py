"""Finds what may need attention in a project: risky modules, import cycles and dead code."""
