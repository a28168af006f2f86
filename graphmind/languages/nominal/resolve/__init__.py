"""Holds the resolution rules that Java and C# share. Each of the two languages extends them with its own rules."""
