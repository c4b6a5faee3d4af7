"""The site as it stands with no network: what a mirror and a ZIM file hold."""
