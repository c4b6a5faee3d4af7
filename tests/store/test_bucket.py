"""A store that fails in ways that a healthy one will not."""

from datetime import timedelta

import obstore
import pytest

from crawler_project.errors import CrawlError
from crawler_project.store.s3.bucket import Bucket
from tests.support.server import Reply

BUSY = Reply("<Error><Code>SlowDown</Code></Error>", "text/xml", 503)
DELETED = "<DeleteResult><Deleted><Key>a</Key></Deleted></DeleteResult>"
KEPT = "<DeleteResult><Error><Key>a</Key><Code>AccessDenied</Code><Message>No</Message></Error></DeleteResult>"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "key")


def bucket_at(site):
    return Bucket("s3://crawls", site.url("").rstrip("/"))


def test_only_the_part_that_failed_is_sent_again(serve):
    def answer(hit):
        if "partNumber=2" in hit.path and hit.number == 1:
            return BUSY
        return Reply("<Result><UploadId>u</UploadId><ETag>e</ETag></Result>", "text/xml", headers={"ETag": "e"})

    site = serve({"*": answer})
    bucket_at(site).put("a", bytes(11 << 20))
    parts = [hit.path.partition("partNumber=")[2][:1] for hit in site.hits]
    assert sorted(parts) == ["", "", "1", "2", "2", "3"]


def test_a_delete_outlasts_one_busy_answer(serve):
    site = serve({"*": lambda hit: BUSY if hit.number == 1 else Reply(DELETED, "text/xml")})
    bucket_at(site).delete(["a"])
    assert [hit.status for hit in site.hits] == [503, 200]


def test_a_refusal_to_delete_is_no_outage(serve):
    site = serve({"*": Reply(KEPT, "text/xml")})
    with pytest.raises(CrawlError, match="access is denied"):
        bucket_at(site).delete(["a"])
    assert len(site.hits) == 1


@pytest.mark.parametrize("endpoint", ["https://oss.test", "https://crawls.oss.test"])
def test_a_virtual_hosted_address_has_the_bucket_in_its_host(monkeypatch, endpoint):
    monkeypatch.setenv("AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "true")
    address = obstore.sign(Bucket("s3://crawls/news", endpoint)._store, "GET", "a", timedelta(minutes=1))
    assert address.startswith("https://crawls.oss.test/news/a?")
