"""The bars above and below the picture."""
