"""All that graphmind knows about C and C++."""
