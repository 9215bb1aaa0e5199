"""Labels logs and resources with no set-up by the program, as `agent_telemetry.auto` does."""

import functools

from .._import_hook import ImportHook
from .._records import Any
from . import make_record
from .fields import LOG_PREFIX
from .log_keys import LogOptions

# The SDK's modules that hold a provider. The module for logs has had two names.
_PROVIDER_MODULES = {
    "opentelemetry.sdk.trace": "TracerProvider",
    "opentelemetry.sdk.metrics": "MeterProvider",
    "opentelemetry.sdk._logs": "LoggerProvider",
    "opentelemetry.sdk.logs": "LoggerProvider",
}


def label_logs(options: LogOptions | None = None) -> None:
    """Put the default keys, or those of `options`, on every log record and structlog event."""
    make_record.add_automatic_keys(options or LogOptions(LOG_PREFIX, None, None))
    _watch_for_structlog()


@functools.cache  # One import hook is enough, however often this is called.
def _watch_for_structlog() -> None:
    ImportHook({"structlog._base": _hook_loggers, "structlog.stdlib": _hook_formatter}).install()


@functools.cache
def label_resources() -> None:
    """Put the agent on the resource of every OpenTelemetry provider."""
    ImportHook(dict.fromkeys(_PROVIDER_MODULES, _hook_provider)).install()


# Our code for each library loads only once the program has imported that library.
def _hook_loggers(module: Any) -> None:
    from .structlog_hooks import hook_loggers

    hook_loggers(getattr(module, "BoundLoggerBase", None))


def _hook_formatter(module: Any) -> None:
    from .structlog_hooks import hook_formatter

    hook_formatter(getattr(module, "ProcessorFormatter", None))


def _hook_provider(module: Any) -> None:
    from .resource_hooks import hook_provider

    if provider_class := getattr(module, _PROVIDER_MODULES[module.__name__], None):
        hook_provider(provider_class)
