"""How a method describes itself: its options, its needs and what it yields."""
