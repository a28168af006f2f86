"""The keys under which an outlined file publishes, for the rules to find."""


def module_key(family: str, name: str) -> str:
    return f"outline module {family} {name}"


def spelling_key(family: str, name: str) -> str:
    """Shared by all the spellings of a name, in a language that ignores letter case."""
    return f"outline name {family} {name.casefold()}"
