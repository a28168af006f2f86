"""All that graphmind knows about Python."""
