"""All that graphmind knows about Rust."""
