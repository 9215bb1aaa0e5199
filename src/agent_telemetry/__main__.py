"""`python -m agent_telemetry`."""

from ._cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
