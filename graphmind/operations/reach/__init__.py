"""What a change reaches, and how one symbol reaches another."""
