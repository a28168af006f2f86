"""PHP's rules."""

from graphmind.languages.php.resolve.rules import Rules

__all__ = ["Rules"]
