"""The types that the public functions take and return, for your annotations."""

from ._callers.binding import CallerBlock
from ._callers.caller import Caller
from ._callers.compatible import LlmClient
from ._callers.identify import Classification
from ._callers.wire import Headers, Style
from ._literals import Confidence, Format, Mode, Operator, Parent, Source, Surface
from ._records import Capabilities, Claim, Detection, Process
from ._runs.run import Run, RunBlock
from ._runs.sink import Event, Sink
from .http._server.counting import Counter
from .http._server.served_request import ServedRequest

__all__ = [
    "Caller",
    "CallerBlock",
    "Capabilities",
    "Claim",
    "Classification",
    "Confidence",
    "Counter",
    "Detection",
    "Event",
    "Format",
    "Headers",
    "LlmClient",
    "Mode",
    "Operator",
    "Parent",
    "Process",
    "Run",
    "RunBlock",
    "ServedRequest",
    "Sink",
    "Source",
    "Style",
    "Surface",
]
