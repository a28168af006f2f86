"""Holds the base classes that the Java and C# walkers share. Both languages have static, nominal types.

`calls` walks calls and lambdas. `declarations` extends that walker with namespaces, types and members. `keys` defines
the keys and flags that the walkers write and the resolver reads.
"""
