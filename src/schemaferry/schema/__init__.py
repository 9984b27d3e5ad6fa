"""JSON Schema itself, apart from any provider."""
