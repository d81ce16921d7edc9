"""One file a method. Files that start with an underscore hold what several of them share."""
