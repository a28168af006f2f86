"""Declares the `artifact.*` operations. An artifact is a record of one step of a task, such as a decision or a run."""
