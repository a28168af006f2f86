"""Holds the code that Java and C# share for classes, overloads and type inference."""
