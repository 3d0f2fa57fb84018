"""What the recordings, the workloads and the benchmarks share."""
