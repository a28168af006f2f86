"""What a change can reach.

`links` says what depends on one definition, `walk` follows that outwards, `suite` knows which definitions are tests,
and `selection` keeps the tests that can really get there. `coverage` adds those that may get there unseen, and
`commands` and `runners` say how to run them.
"""
