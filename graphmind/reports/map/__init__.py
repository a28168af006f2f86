"""What a project says of itself, and the definitions that matter most. Its files are read, never run."""
