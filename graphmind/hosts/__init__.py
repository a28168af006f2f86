"""Installs graphmind in the configuration of agents and editors (the hosts), and removes it again.

Only commands of the command line call what writes here, so a server can never be asked to edit a host.
"""
