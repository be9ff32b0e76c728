"""Training the tracker's networks on generated scenes with exact identities."""
