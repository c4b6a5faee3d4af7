"""Item pipelines that store HTML, images and the other assets."""
