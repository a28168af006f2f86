"""Builds the keys under which an outlined file publishes its module and definitions, for the resolver to look up."""


def module_key(family: str, name: str) -> str:
    return f"outline module {family} {name}"


def name_key(family: str, name: str) -> str:
    return f"outline name {family} {name}"
