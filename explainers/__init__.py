"""The computation: tensors in, numbers out. No user interface, files or network."""
