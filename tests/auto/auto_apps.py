"""Every framework in one process, since each start is slow. The header `App` picks one."""

import os
import sys
import threading

import flask
import uvicorn
from auto_views import act
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from fastapi import FastAPI
from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.routing import Route
from werkzeug.serving import make_server


def respond(action: str):
    if action == "stream":
        return StreamingResponse(act(action) for _ in range(2))
    return PlainTextResponse(act(action))


def make_fastapi():
    app = FastAPI()
    app.get("/{action}")(respond)
    return app


def make_starlette(**options):
    route = Route("/{action}", lambda request: respond(request.path_params["action"]))
    app = Starlette(routes=[route], **options)
    # What Starlette's instrumentor does. It has no release that fits the others in the tests.
    if not getattr(app, "_is_instrumented_by_opentelemetry", False):
        app.add_middleware(OpenTelemetryMiddleware)
    return app


def mount(inner):
    app = FastAPI()
    app.mount("/", inner)
    return app


def make_flask():
    app = flask.Flask("storefront")

    @app.get("/<action>")
    def view(action):
        if action == "stream":
            return flask.stream_with_context(act(action) for _ in range(2))
        return act(action)

    return app


def main(asgi_port, wsgi_port):
    asgi_apps = {
        "fastapi": make_fastapi(),
        "mounted": mount(make_fastapi()),
        "starlette": make_starlette(),
        "django-asgi": get_asgi_application(),
    }
    wsgi_apps = {"flask": make_flask(), "django-wsgi": get_wsgi_application()}
    if "OWN" in os.environ:
        from auto_own import arrangements

        for apps, more in zip((asgi_apps, wsgi_apps), arrangements(), strict=True):
            apps.update(more)

    async def asgi(scope, receive, send):
        await asgi_apps[dict(scope["headers"])[b"app"].decode()](scope, receive, send)

    def wsgi(environ, start_response):
        return wsgi_apps[environ["HTTP_APP"]](environ, start_response)

    server = make_server("127.0.0.1", wsgi_port, wsgi, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    uvicorn.run(asgi, port=asgi_port, lifespan="off")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
