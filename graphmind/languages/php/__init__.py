"""All that graphmind knows about PHP."""
