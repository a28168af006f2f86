"""`graphmind hook`. It runs after every tool call, so its modules import little more than `json` at the top."""
