"""The keys under which an outlined file publishes, for the rules to find."""


def module_key(family: str, name: str) -> str:
    return f"outline module {family} {name}"


def name_key(family: str, name: str) -> str:
    return f"outline name {family} {name}"
