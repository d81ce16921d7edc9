"""What can be removed from an input, and what fills the gap."""
