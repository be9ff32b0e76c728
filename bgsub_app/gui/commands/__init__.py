"""What the menus do, with their dialogs."""
