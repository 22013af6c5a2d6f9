"""What a proof by contraction has to trust. It reads a seal, and searches for nothing.

A proof states choices that can be useless but not wrong, such as weights, and costs that may be
false. Every cost is held against the seal, and then the arithmetic is redone.
"""
