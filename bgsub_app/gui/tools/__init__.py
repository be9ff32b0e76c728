"""What the pointer does on the picture, one tool a file."""
