"""Implements `graphmind mpg`, which has the command line, output and servers of the search tool mpg."""

MPG_VERSION = "0.3.5"  # This is the release of mpg whose behaviour is reproduced.
