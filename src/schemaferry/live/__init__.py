"""The only code that calls a provider: `probe` and `measure`."""
