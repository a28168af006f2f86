"""The adapter for TypeScript and JavaScript, and for the scripts of Vue and Svelte components."""

from graphmind.languages.typescript.syntax.markup import Markup as Walker

__all__ = ["Walker"]
