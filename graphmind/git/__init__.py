"""The one way to run git, and to find its folders."""
