"""Works out what a change can affect: its callers, its importers and its tests.

`changes` finds the changed definitions, `links` says what depends on one definition, and `walk` follows those links
outwards. `suite` knows which definitions are tests, and `selection` keeps the tests that can really run the changed
code. `coverage` adds the tests that may run it in ways that the graph does not record, and `commands` writes the shell
commands that run the tests. `analysis` ties these steps together, and `report` and `text` turn the findings into the
answer.
"""
