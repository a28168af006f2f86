"""Tasks, their artifacts, and the context that an agent is given."""
