"""`ringmaster native`: enclaves as ordinary processes of this machine."""
