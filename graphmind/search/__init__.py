"""Searches the workspace's text: by regular expression, by approximate spelling, or by meaning."""
