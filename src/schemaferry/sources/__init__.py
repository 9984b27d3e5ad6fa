"""Everything that can stand for a tool or a response schema."""
