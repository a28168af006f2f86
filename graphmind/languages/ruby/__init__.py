"""This package holds the walker, resolver rules, manifests, test runners and conventions for Ruby."""
