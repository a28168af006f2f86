"""All that graphmind knows about Java."""
