"""Installs graphmind in the configuration of agents and editors (the hosts), and removes it again.

Only the command line calls the functions here that write files, so no request to a server can edit a host.
"""
