"""Builds the keys under which the walker stores a file's module and definitions, and the resolver looks them up."""


def module_key(family: str, name: str) -> str:
    return f"outline module {family} {name}"


def name_key(family: str, name: str) -> str:
    return f"outline name {family} {name}"
