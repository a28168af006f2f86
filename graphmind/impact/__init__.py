"""Works out what a change can reach: its callers, its importers and its tests.

`changes` finds where to start, `links` says what depends on one definition, and `walk` follows those links outwards.
`suite` knows which definitions are tests, and `selection` keeps the tests that can really get to the change.
`coverage` adds those that may get there in ways that the graph lacks, and `commands` says how to run them.
`analysis` ties these together, and `report` and `text` turn its findings into the answer.
"""
