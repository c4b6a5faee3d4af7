"""Benchmarks. Each runs in a network namespace with only loopback; docs/benchmarks.md has the method."""
