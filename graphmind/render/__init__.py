"""Turns results into text: it fits them to the token budget, and keeps other people's text from acting as markup."""
