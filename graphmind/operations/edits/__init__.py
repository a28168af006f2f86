"""What the memory has to say of an edit or a commit."""
