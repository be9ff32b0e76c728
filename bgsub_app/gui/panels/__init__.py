"""The side panels, one a file, and the sidebar that holds them."""
