"""Adds Rust to graphmind: parsing, name resolution, Cargo manifests and test commands."""
