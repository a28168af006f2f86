"""A command imports only its own operation, by a table that agrees with the declarations."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from graphmind import operations
from graphmind.operations.catalog import all_operations, find_operation
from graphmind.operations.registry import DECLARED


def test_the_table_lists_every_declared_command_under_its_module():
    for module in pkgutil.walk_packages(operations.__path__, "graphmind.operations."):
        import_module(module.name)
    declared = {}
    for operation in DECLARED.values():
        module = operation.function.__module__.removeprefix("graphmind.operations.")
        declared.setdefault(module, []).append(operation.command)
    listed = operations.COMMANDS_BY_MODULE
    assert {name: sorted(listed[name]) for name in listed} == {name: sorted(declared[name]) for name in declared}


def test_every_name_of_an_operation_finds_it():
    for operation in all_operations().values():
        for name in filter(None, (operation.name, operation.command, operation.alias)):
            assert find_operation(name) is operation, name


PROGRAM = """
import sys
from graphmind.frontends import cli
from graphmind.operations.registry import DECLARED
code = cli.run(sys.argv[1:])
print(code, *DECLARED)
"""


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("callers fire", "code.find_callers"),
        ("definition fire", "code.find_definition"),
        ("add Kept", "memory.add"),
        ("call session.brief", "session.brief"),
    ],
)
def test_a_command_imports_few_other_operations(project, words, name):
    root = project("=== kiln.py\ndef fire(): ...\nfire()").path
    done = subprocess.run([sys.executable, "-c", PROGRAM, "-C", root, *words.split()], capture_output=True, text=True)
    code, *imported = done.stdout.splitlines()[-1].split()
    assert int(code) <= 1 and name in imported and "memory.dream" not in imported and len(imported) < 20
