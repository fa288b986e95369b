"""Sheets for people to rate: drawing the answers, writing the workbooks, and reading them back."""
