"""This package has one folder for each language, with all that graphmind knows about it. See `registry.py`."""
