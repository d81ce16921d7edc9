"""What Whyscope keeps on disk: uploads, results and compiled models."""
