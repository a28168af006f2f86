"""Finds a workspace's state folder, and reads the settings and session logs there. A hook may import any of it."""
