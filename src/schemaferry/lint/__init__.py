"""`check`: the findings of the compiler, and one module per lint."""
