"""Writes a part of the graph as GraphML, DOT or Mermaid."""
