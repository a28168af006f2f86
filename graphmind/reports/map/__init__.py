"""Builds the map of a project from its manifests, its README and its most important definitions."""
