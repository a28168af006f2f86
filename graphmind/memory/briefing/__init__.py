"""Gathers what an agent should read before it starts: the session briefing, memory.md and answers to questions."""
