"""What the rules of Java and C# share. It is no family by itself."""
