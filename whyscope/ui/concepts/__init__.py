"""The parts of the Concepts page."""
