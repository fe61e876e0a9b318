"""Files in and out. docs/formats.md describes each format for users."""
