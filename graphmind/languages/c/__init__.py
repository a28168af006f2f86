"""This package holds the support for C and C++."""
