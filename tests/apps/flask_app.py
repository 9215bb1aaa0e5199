import time

import common
from flask import Flask, request, send_file
from opentelemetry.instrumentation.flask import FlaskInstrumentor

from agent_telemetry.http.wsgi import CallerMiddleware

common.set_up()
app = Flask(__name__)
FlaskInstrumentor().instrument_app(app)
app.wsgi_app = CallerMiddleware(app.wsgi_app, counter=common.counter)
app.get("/metrics")(common.metrics)


@app.get("/v1/apps/<name>")
def show(name):
    time.sleep(0.01)
    if name == "raise":
        raise RuntimeError("in the view")
    common.log.warning("showing")
    return common.caller(), 503 if name == "down" else 200


@app.get("/v1/stream")
def stream():
    return common.chunks("fail" in request.args)


@app.get("/v1/file")
def file():
    return send_file(common.FILE)


@app.errorhandler(500)
def apologise(error):
    return common.apology(), 500
