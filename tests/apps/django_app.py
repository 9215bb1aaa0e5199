import asyncio
import time

import common
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.urls import include, path
from opentelemetry.instrumentation.django import DjangoInstrumentor

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    MIDDLEWARE=["agent_telemetry.http.django.CallerMiddleware"],
    AGENT_TELEMETRY_COUNTER="common.counter",
)
common.set_up()
DjangoInstrumentor().instrument()


def show(request, name):
    time.sleep(0.01)
    if name == "raise":
        raise RuntimeError("in the view")
    common.log.warning("showing")
    return HttpResponse(common.caller(), status=503 if name == "down" else 200)


def stream(request):
    chunks = common.chunks("fail" in request.GET)

    async def async_chunks():
        for chunk in chunks:
            yield chunk

    return StreamingHttpResponse(async_chunks() if hasattr(request, "scope") else chunks)


async def stall(request, when):
    """Waits for the client to leave, either before the response or in mid-stream."""

    async def wait():
        common.log.warning("stalling %s", when)
        await asyncio.sleep(60)

    async def chunks():
        yield "first"
        await wait()

    if when == "before":
        await wait()
    return StreamingHttpResponse(chunks())


def handler500(request):
    return HttpResponse(common.apology(), status=500)


urlpatterns = [
    path("v1/", include([path("apps/<name>", show), path("stream", stream)])),
    path("v1/stall/<when>", stall),
    path("v1/file", lambda request: FileResponse(common.FILE.open("rb"))),
    path("metrics", lambda request: HttpResponse(common.metrics())),
]
app, asgi = get_wsgi_application(), get_asgi_application()
