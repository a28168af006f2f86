"""This package supports TypeScript and JavaScript: their syntax, name resolution, manifests and test runners."""
