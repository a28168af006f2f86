"""What Java and C# share: classes, overloads and type inference in a nominally typed language."""
