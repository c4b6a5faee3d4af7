"""Stores style sheets, scripts, fonts, and whatever else ACCEPT_TYPE keeps."""

from crawler_project.pipelines.storage import StoragePipeline
from crawler_project.web import media


class AssetPipeline(StoragePipeline):
    kind = "others"

    def takes(self, media_type: str) -> bool:
        return media_type not in media.HTML and not media_type.startswith("image/")
