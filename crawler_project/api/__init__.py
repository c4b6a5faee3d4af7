"""The Python API that docs/python.md shows. The commands use it too."""
