"""Holds the code for classes, overloads and type inference that Java and C#, two nominally typed languages, share."""
