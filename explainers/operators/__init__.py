"""A model as a graph of operators, and DeepLIFT's rule for each kind of operator."""
