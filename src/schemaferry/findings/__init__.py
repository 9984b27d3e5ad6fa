"""What we tell people: rules, diagnostics, transformations and errors."""
