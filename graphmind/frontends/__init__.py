"""The doors to the operations: command line, servers and the warm worker."""
