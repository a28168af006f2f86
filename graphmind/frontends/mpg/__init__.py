"""`graphmind mpg`: the command line, output and servers of mpg, on seek's and the palace's own parts."""

MPG_VERSION = "0.3.5"  # The release that this stands in for.
