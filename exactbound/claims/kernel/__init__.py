"""The only source of `proved` for a claim about all MDPs. It imports nothing that searches.

forms.py is what statements are made of, meaning.py what a claim says in those terms, rules.py
what is known about MDPs, and proof.py the check. docs/trust.md argues that each is sound.
"""
