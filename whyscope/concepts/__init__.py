"""Finding concepts: the pictures, their stored activations, the bank that results, and using a bank."""
