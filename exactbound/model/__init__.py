"""The MDP, its value tables and policies, and the paper's definitions on them."""
