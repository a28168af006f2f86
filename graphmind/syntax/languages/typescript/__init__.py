"""The adapter for TypeScript and JavaScript, and for the scripts of Vue and Svelte components."""

from graphmind.syntax.languages.typescript.markup import Markup as Walker

__all__ = ["Walker"]
