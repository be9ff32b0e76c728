"""Controls, dialogs, icons and colours that know nothing of the player."""
