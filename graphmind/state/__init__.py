"""Finds a workspace's state folder, and reads the settings and session logs there.

These modules load quickly, so the hooks that an agent's host runs may import any of them.
"""
