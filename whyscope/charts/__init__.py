"""Pictures, figures and sentences made from a result."""
