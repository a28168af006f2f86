"""All that graphmind knows about Ruby."""
