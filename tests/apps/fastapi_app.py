import asyncio

import common
from fastapi import FastAPI
from fastapi.responses import PlainTextResponse, StreamingResponse
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor

from agent_telemetry.http.asgi import CallerMiddleware

common.set_up()
app = FastAPI(default_response_class=PlainTextResponse)
app.add_middleware(CallerMiddleware, counter=common.counter)
FastAPIInstrumentor.instrument_app(app)
app.get("/metrics")(common.metrics)


@app.get("/v1/apps/{name}")
async def show(name: str):
    await asyncio.sleep(0.01)
    if name == "raise":
        raise RuntimeError("in the view")
    common.log.warning("showing")
    return PlainTextResponse(common.caller(), 503 if name == "down" else 200)


@app.get("/v1/stream")
def stream(fail: bool = False):
    return StreamingResponse(common.chunks(fail))


@app.exception_handler(Exception)
def apologise(request, error):
    return PlainTextResponse(common.apology(), 500)
