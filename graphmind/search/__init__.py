"""Text search: parse a pattern, narrow it by trigrams, verify on the files, rank."""
