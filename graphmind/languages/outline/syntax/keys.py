"""Builds the keys under which the walker stores modules and definitions, so that the resolver can look them up.

`family` names a group of languages whose files can refer to each other.
"""


def module_key(family: str, name: str) -> str:
    return f"outline module {family} {name}"


def name_key(family: str, name: str) -> str:
    return f"outline name {family} {name}"
