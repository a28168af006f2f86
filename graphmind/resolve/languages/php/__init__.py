"""PHP's rules."""

from graphmind.resolve.languages.php.rules import Rules

__all__ = ["Rules"]
