"""The lexical probe of masked language models."""
