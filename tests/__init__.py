import sys

# Otherwise every worker of every run spends seconds on rewriting the asserts of the tests and of Hypothesis.
sys.dont_write_bytecode = False
