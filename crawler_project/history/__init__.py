"""What changed in the main text from one version to the next."""
