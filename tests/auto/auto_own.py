"""The same frameworks, in a program that has its own middleware and clients."""

import auto_apps
import auto_views
import httpx
import requests
from auto_signals import write
from starlette.middleware import Middleware
from starlette.middleware.wsgi import WSGIMiddleware

from agent_telemetry.http import asgi, instrument, wsgi


class Counter:
    def observe(self, request):
        write(counted=request.path)


counter = Counter()
OPTIONS = {"header_prefix": "Acme", "counter": counter}


def added(app):
    app.add_middleware(asgi.CallerMiddleware, **OPTIONS)
    return app


def around(app):
    return asgi.CallerMiddleware(app, **OPTIONS)


def own_flask():
    app = auto_apps.make_flask()
    app.wsgi_app = wsgi.CallerMiddleware(app.wsgi_app, **OPTIONS)
    return app


def arrangements():
    for name, client in [("ownhttpx", httpx.Client()), ("ownrequests", requests.Session())]:
        instrument(client, hosts=["127.0.0.1"], header_prefix="Acme", forward=True)
        auto_views.CLIENTS[name] = client.get
    fastapi, starlette, mount = auto_apps.make_fastapi, auto_apps.make_starlette, auto_apps.mount
    asgi_apps = {
        "fastapi-added": added(fastapi()),
        "fastapi-around": around(fastapi()),
        "fastapi-outer": added(mount(fastapi())),
        "fastapi-inner": mount(added(fastapi())),
        "fastapi-inner-around": mount(around(fastapi())),
        "starlette-added": added(starlette()),
        "starlette-listed": starlette(middleware=[Middleware(asgi.CallerMiddleware, **OPTIONS)]),
        "starlette-around": around(starlette()),
        "flask-bridged": around(WSGIMiddleware(auto_apps.make_flask())),
        "flask-bridged-inner": mount(WSGIMiddleware(own_flask())),
    }
    wsgi_apps = {
        "flask-inside": own_flask(),
        "flask-around": wsgi.CallerMiddleware(auto_apps.make_flask(), **OPTIONS),
    }
    return asgi_apps, wsgi_apps
