"""One adapter for each fully resolved language. Each module offers a `Walker`."""
