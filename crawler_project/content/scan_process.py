"""A process that scans for a crawl: `python -m`, with a socket for its input. It ends when that closes.

Each message is a pickle after its length. First comes the scanner, then a job for each answer.
"""

import gc
import pickle
import signal
import socket
import struct
from typing import IO, Any

from crawler_project.content.extractor import PageFacts
from crawler_project.content.scan import Order, Scanner

LENGTH = struct.Struct("<Q")
Answer = tuple[dict[str, Any], PageFacts] | Exception


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _message(stream: IO[bytes], length: bytes) -> Any:
    return pickle.loads(stream.read(LENGTH.unpack(length)[0]))


def _answer(scanner: Scanner, order: Order, so_far: dict[str, Any], seconds: float) -> Answer:
    # This signal ends the process even within a parser. It counts CPU time, so a busy machine does not bring it on.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    links = scanner.new_links(is_limited=order.is_limited)
    links.adopt(so_far)
    try:
        facts = scanner.scan(order, links)
    except Exception as error:
        return ValueError(f"{type(error).__name__}: {error}")
    return links.contents(), facts


def main() -> None:
    gc.freeze()
    gc.set_threshold(50_000)
    channel = socket.socket(fileno=0)
    stream = open(0, "rb", 1 << 18, closefd=False)  # noqa: SIM115
    scanner = _message(stream, stream.read(LENGTH.size))
    channel.sendall(framed(None))  # ready
    while length := stream.read(LENGTH.size):
        channel.sendall(framed(_answer(scanner, *_message(stream, length))))


if __name__ == "__main__":
    main()
