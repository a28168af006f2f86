"""What differs between languages. Each module offers a `Rules`, named after a `family` in `grammars/`."""
