"""Questions about symbols: where they are defined, and what uses them."""
