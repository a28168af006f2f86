"""Questions about the whole project."""
