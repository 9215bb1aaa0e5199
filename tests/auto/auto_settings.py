import os

SECRET_KEY = "test"
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "auto_urls"
MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
if "OWN" in os.environ:
    MIDDLEWARE.append("agent_telemetry.http.django.CallerMiddleware")
    AGENT_TELEMETRY_HEADER_PREFIX = "Acme"
    AGENT_TELEMETRY_COUNTER = "auto_own.counter"
