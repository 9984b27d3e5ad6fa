"""From a source to a wire: the driver, and one module per rewrite with its codec beside it."""
