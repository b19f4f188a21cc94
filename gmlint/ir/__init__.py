"""The intermediate representation (IR) that every language is lowered to."""
