"""All that graphmind knows about Go."""
