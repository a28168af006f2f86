"""All that graphmind knows about TypeScript and JavaScript."""
