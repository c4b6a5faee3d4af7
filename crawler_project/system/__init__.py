"""All that differs between Windows, macOS and Linux. The rest of the project never asks which system it is on."""
