"""What a provider's error, or a whole log of them, comes down to."""
