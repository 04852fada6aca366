"""What a `SigningCertURL` leads to."""

import asyncio

from snsfilter.broker.topics.notifications import Signer
from snsfilter.server.http import HttpRequest, Reply


async def certificate(signer: Signer, request: HttpRequest) -> Reply:
    pem = await asyncio.to_thread(lambda: signer.key().certificate)
    return 200, b"Content-Type: text/plain\r\n", pem
