"""Benchmarks. Speed and memory are measured here, as ratios within one run."""
