"""What a Bellman residual proves about a policy: `certify` and its report."""
