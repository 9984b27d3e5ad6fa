"""Providers as data: dialects, envelopes and limits."""
