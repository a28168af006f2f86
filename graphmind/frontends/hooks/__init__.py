"""`graphmind hook`. It runs after every tool call, so at the top its modules import only `json` and what is built in."""
