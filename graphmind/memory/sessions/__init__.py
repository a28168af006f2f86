"""What a session leaves for later ones: summaries, trails and the briefing."""
