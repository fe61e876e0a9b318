"""Text to trees and back: one grammar for numbers and claims, in ASCII, Unicode and LaTeX."""
