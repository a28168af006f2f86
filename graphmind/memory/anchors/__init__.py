"""Ties memory records to code through anchors, and finds that code again after it is moved, renamed or edited."""
