PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
UV = .venv-uv/bin/uv
# A variable, since `call` would split its argument at the comma.
WITH_EVERY_EXTRA = --editable ".[all,report]"

.PHONY: demo check test docs probe lint agents-page bench drift fuzz mutants probe-mcp probe-editor \
	probe-install test-backends test-lowest test-packagers test-windows

# --- For contributors ---

demo: .venv-demo/ready
	@.venv-demo/bin/python examples/demo.py

# The quick loop. It leaves out the tests that start a process, and two slow tests of random requests.
check: agents-page lint
	$(BIN)/python -m pytest -q --no-processes -k "not random_requests" $(ARGS)

test: $(VENV)/ready .venv-otlp/ready .venv-otel-newest/ready
	$(BIN)/python -m pytest -n auto

# Builds the site in site/, and fails on a broken link or docstring.
docs: .venv-docs/ready
	PATH="$(abspath .venv-docs/bin):$$PATH" NO_MKDOCS_2_WARNING=1 mkdocs build

# make probe [AGENT=codex] [ARGS="--run sdk --latest --record --verbose"]
probe: probe-install
	@PYTHONPATH=tools .venv-probe/bin/python -m probe $(AGENT) $(ARGS)

# --- For maintainers ---

# Needs `prometheus`, `jaeger-all-in-one`, `clickhouse-server` and `redis-server` on PATH.
# .ci/run installs them.
test-backends: $(VENV)/ready .venv-rotel/ready
	$(BIN)/python -m pytest -m backends

# Tests with old libraries: the oldest release of each extra with an old Click and Typer, then the
# newest and the oldest version 1 of the MCP SDK. The tests that are left out run other programs.
test-lowest: .venv-lowest/ready .venv-mcp1/ready .venv-mcp-lowest/ready
	.venv-lowest/bin/python -m pytest -n auto tests/outputs tests/detection/test_readers.py \
		tests/http/test_counter.py tests/mistakes tests/report \
		-k "not what_the_shell_sees and not real_clis and not type_checker"
	.venv-mcp1/bin/python -m pytest -n auto tests/mcp_servers
	.venv-mcp-lowest/bin/python -m pytest tests/mcp_servers/test_early_sdks.py \
		tests/mcp_servers/test_mistakes.py

# Freezes the example CLI with Nuitka and PyInstaller, and runs it with uvx. Needs a C compiler.
test-packagers: .venv-packagers/ready
	.venv-packagers/bin/python -m pytest -m packagers tests/test_packagers.py

# make test-windows [ARGS="-k shim"]. Installs Wine with apt, and a Windows Python with micromamba.
# Wine is slow, so the tests that do not depend on the platform are left out.
# So are the report's tests, since tools/windows.sh does not install that extra.
# Wine also fails to start a process now and then, so a test that meets that is run again.
test-windows: | $(UV)
	tools/windows.sh -m pytest -n auto -ra --reruns 2 --only-rerun "Unable to create process" \
		--ignore tests/tools --ignore tests/test_reference.py --ignore tests/test_http_recipes.py \
		--ignore tests/report \
		-m "not backends and not packagers and not other_library" -k "not random_requests" $(ARGS)

# Pyright judges our public types alone, since OpenTelemetry's own are incomplete.
lint: $(VENV)/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	PATH="$(abspath $(BIN)):$$PATH" pyright --verifytypes agent_telemetry --ignoreexternal > $(VENV)/types.txt \
		|| { cat $(VENV)/types.txt; exit 1; }

# Rewrites docs/agents.md, and the table in docs/comparison.md.
agents-page: $(VENV)/ready
	@PYTHONPATH=tests $(BIN)/python tools/write_pages.py

# make probe-mcp [AGENT=codex] [ARGS=--latest]
probe-mcp: probe-install
	@PYTHONPATH=tools .venv-probe/bin/python -m probe.mcp_clients $(AGENT) $(ARGS)

# make probe-editor [ARGS=--record]. Needs `chromium` on PATH.
probe-editor: .venv-probe-editor/ready
	@PYTHONPATH=tools .venv-probe-editor/bin/python -m probe.editor $(ARGS)

# make drift [AGENT=codex] [ARGS="--peers --libraries"]. Needs Python 3.11 or later.
drift: probe-install
	@PYTHONPATH=tools .venv-probe/bin/python -m drift $(AGENT) $(ARGS)

bench: $(VENV)/ready
	@$(BIN)/python benchmarks/run.py $(ARGS)

# make fuzz [TARGET=user_agent] [SECONDS=600]
fuzz: .venv-fuzz/ready
	.venv-fuzz/bin/python tools/fuzz.py $(TARGET) --seconds $(or $(SECONDS),600)

# make mutants [ONLY=_detection.decision.rules]
mutants: .venv-mutants/ready
	@.venv-mutants/bin/python tools/mutants.py $(ONLY)

# --- Virtual environments ---

# The probe tests an installed copy of the package, so each run installs the working tree again.
probe-install: .venv-probe/ready
	@.venv-probe/bin/python -m pip install --quiet --force-reinstall --no-deps .

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet --disable-pip-version-check uv

# uv installs far faster than pip. Each environment still gets pip, which some tests and tools run.
define environment
	@$(MAKE) --silent $(UV)
	$(PYTHON) -m venv --without-pip $(@D)
	$(UV) pip install --quiet --python $(@D) pip $(1)
	@touch $@
endef

$(VENV)/ready: pyproject.toml requirements/dev.txt
	$(call environment,$(WITH_EVERY_EXTRA) --requirement requirements/dev.txt)

# The OTLP receiver stands apart, since it needs an older opentelemetry-proto than the exporter.
.venv-otlp/ready:
	$(call environment,"ddapm-test-agent>=1.60")

# The recipe for OpenTelemetry's logs needs a newer SDK than the distribution in $(VENV) allows.
# Logfire gets an inner environment: it needs an older SDK, and in $(VENV) its plugins would load
# into every test that uses pytest or pydantic.
.venv-otel-newest/ready: pyproject.toml Makefile | $(UV)
	$(PYTHON) -m venv --without-pip $(@D)/logfire
	$(UV) pip install --quiet --python $(@D)/logfire --editable . "logfire>=6.2"
	$(call environment,--editable . "opentelemetry-sdk>=1.46.2" "opentelemetry-instrumentation-logging>=0.67b2")

# An OTLP collector, which only `make test-backends` needs.
.venv-rotel/ready:
	$(call environment,rotel==0.0.1a15)

.venv-demo/ready: pyproject.toml Makefile
	$(call environment,$(WITH_EVERY_EXTRA))

.venv-lowest/ready: pyproject.toml Makefile requirements/lowest.txt
	$(call environment,--editable . --requirement requirements/lowest.txt pytest-xdist)

.venv-mcp1/ready: pyproject.toml Makefile
	$(call environment,--editable ".[all]" "mcp<2" hypothesis pytest pytest-xdist)

# mcp 1.2.0 cannot import a recent pydantic.
.venv-mcp-lowest/ready: pyproject.toml
	$(call environment,--editable . mcp==1.2.0 "pydantic<2.12" uvicorn hypothesis pytest)

.venv-packagers/ready: pyproject.toml Makefile
	$(call environment,--editable . nuitka patchelf pyinstaller uv hypothesis pytest)

.venv-probe/ready: pyproject.toml Makefile
	$(call environment,".[otel]" uv "mcp>=2" fastapi python-json-logger requests uvicorn \
		"opentelemetry-distro>=0.66b0" opentelemetry-instrumentation-fastapi opentelemetry-instrumentation-requests)

.venv-probe-editor/ready: pyproject.toml
	$(call environment,--editable ".[otel]" playwright)

.venv-docs/ready: requirements/docs.txt
	$(call environment,--requirement requirements/docs.txt)

.venv-fuzz/ready: pyproject.toml
	$(call environment,--editable . atheris)

# mutmut is pinned, because tools/mutants.py calls its private functions.
.venv-mutants/ready:
	$(call environment,mutmut==3.10.0 pytest hypothesis msgspec psutil)
