"""Parses the general file formats that manifests are written in, and looks up values in the result.

Every parser raises `ValueError` for a malformed file. A format that only one language uses is parsed in that
language's `manifests.py`.
"""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from graphmind.base import jsonc

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Parser = Callable[[str], object]

# YAML aliases let a few lines stand for billions of values. No real manifest has anywhere near this many.
MAX_YAML_VALUES = 200_000


def parse_yaml(text: str) -> object:
    """Parses YAML with every scalar left as a string, so that version `1.10` stays as written and no tag runs code."""
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    values = [document]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > MAX_YAML_VALUES:
            raise ValueError(f"it has over {MAX_YAML_VALUES:,} values")
    return document


def parse_xml(text: str) -> Element:
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error)) from None
    return {name: dict(section) for name, section in parser.items()}


PARSERS_BY_EXTENSION: dict[str, Parser] = {".json": jsonc.loads, ".toml": tomllib.loads, ".yaml": parse_yaml}


def value_at(document: object, *keys: str) -> Any:
    """Returns the value under nested keys, or None if a key is missing."""
    for key in keys:
        document = document.get(key) if isinstance(document, Mapping) else None
    return document


def table_at(document: object, *keys: str) -> Mapping[str, Any]:
    """Returns the table under nested keys, or an empty table if the value is missing or is not a table."""
    value = value_at(document, *keys)
    return value if isinstance(value, Mapping) else {}


def string_list(value: object) -> list[str]:
    """Returns the strings of a list, or the lines of a single string."""
    if isinstance(value, str):
        return value.splitlines()
    if isinstance(value, list | tuple):
        return [item for item in value if isinstance(item, str)]
    return []
