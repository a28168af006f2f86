"""All that graphmind knows about C#."""
