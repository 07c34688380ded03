"""What is worked out from whole plans: metrics, comparisons, sweeps and searches."""
