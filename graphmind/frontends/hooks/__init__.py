"""Implements `graphmind hook`, which agents and editors run on events such as a prompt or an edit.

It runs after every tool call, so these modules import little more than `json` at the top.
"""
