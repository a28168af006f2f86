"""Implements `graphmind hook`, which agents and editors run on events such as a prompt or an edit.

The hook runs after every tool call and must start quickly, so these modules import little more than `json` at the top.
"""
