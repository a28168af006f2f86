"""Declares the `code.*` operations, which answer questions about symbols, such as `def`, `callers` and `impact`."""
