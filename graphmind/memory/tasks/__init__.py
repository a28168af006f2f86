"""Tasks and their artifacts, and the digests that are computed from them."""
