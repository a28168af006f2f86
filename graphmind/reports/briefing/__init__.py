"""Answers the `context.*` questions that need the code's structure as well as the memory."""
