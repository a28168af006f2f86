"""Walks TypeScript and JavaScript files, and the scripts and templates of Vue and Svelte components.

`preprocessing` rewrites the source so that the grammar can parse it, and `keys` holds the names that the walker shares
with the resolver. Each other module adds one subclass to the walker. From the base up, they are `bindings` (names and
shared state), `types`, `jsdoc`, `functions`, `classes`, `literals`, `operators`, `expressions`, `prototypes` (members
that are added by assignment), `assignments`, `modules` (`import`, `export` and namespaces), `commonjs`, `statements`
and `components` (JSX and templates).
"""

from graphmind.languages.typescript.syntax.components import ComponentWalker as Walker

__all__ = ["Walker"]
