"""This package holds the support for Rust."""
