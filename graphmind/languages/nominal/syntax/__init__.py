"""Holds the base classes that the Java and C# walkers share. Both languages have static, nominal types.

`calls` walks calls and lambdas, and `declarations` extends it with namespaces, types and members. `keys` defines the
keys and flags that the walkers and their resolution rules agree on.
"""
