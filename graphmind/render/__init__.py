"""Turns results into text that fits the token budget, and escapes untrusted text so that it cannot act as markup."""
