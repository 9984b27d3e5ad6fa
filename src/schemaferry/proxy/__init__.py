"""An MCP server that stands in front of another, lists its tools adapted, and decodes each call."""
