"""Holds the resolution rules that Java and C# share as nominally typed languages. It is not a language itself."""
