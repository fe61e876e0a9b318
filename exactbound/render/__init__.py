"""Results as terminal text, JSON, LaTeX, Markdown and plots."""
