"""Stores images."""

from crawler_project.pipelines.storage import StoragePipeline


class ImagePipeline(StoragePipeline):
    """Keeps each image as it was served. Scrapy's ImagesPipeline would re-encode it as JPEG."""

    kind = "images"

    def takes(self, media_type: str) -> bool:
        return media_type.startswith("image/")
