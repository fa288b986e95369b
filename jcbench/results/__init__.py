"""What a study returns, and its writers: terminal text, JSON, Markdown, LaTeX and notebook HTML."""
