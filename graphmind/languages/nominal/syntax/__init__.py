"""What the Java and C# adapters share. It is no adapter by itself."""
