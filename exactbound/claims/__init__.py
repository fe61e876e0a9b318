"""Claims. In order of dependence: language, kernel, evaluation, search, and last the verdicts."""
