"""What stored answers show: values outside the schema, broken text, the order of keys, and over-anchoring."""
