"""One file a metric, or a pair of them."""
