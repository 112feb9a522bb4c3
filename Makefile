# `make demo` and `make test` install what they need: Debian's packages, and Python ones in .venv.
# The demo runs on Debian 12 or 13. The tests need Debian 12, for its releases of the linters.
PYTHON ?= /usr/bin/python3
BIN := .venv/bin
# The tests run make themselves.
PYTEST := MAKEFLAGS= $(BIN)/pytest --durations=25

# The compiler, QEMU and the other tools of a build come from the lock file.
BUILD_PACKAGES := ca-certificates debian-archive-keyring python3-venv
TEST_PACKAGES := chromium clang-format clang-tidy cmake cpio debootstrap device-tree-compiler \
	dosfstools e2fsprogs g++ gcc gcc-aarch64-linux-gnu gdb-multiarch git golang-go libc6-dev \
	libc6-dev-arm64-cross libseccomp-dev libsqlite3-dev liburing-dev mtools \
	openssl shellcheck systemd tcl xz-utils
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.7

EXAMPLE := examples/systems/hello.yaml
FUZZ_STEPS ?= 4000000
SOURCE_FILES = git ls-files --cached --others --exclude-standard

.PHONY: demo test test-host test-boot test-headline test-distributions lint tidy campaign fuzz bench bench-io schemas format
.PHONY: test-headline-boot test-headline-host pendulum drone prove conformance count-boards
.PHONY: build-tools test-tools campaign-boot campaign-systems campaign-host

demo: build-tools .venv/installed
	$(BIN)/ringmaster check $(EXAMPLE)
	$(BIN)/ringmaster run $(EXAMPLE) --until "Hello from the secure world" --until "of 256 jobs" --timeout 300s

# Two lanes, for two cores. Each command's output is shown whole, once it has ended.
test:
	$(MAKE) --jobs=2 --no-print-directory test-tools .venv/installed-dev
	$(MAKE) --jobs=2 --keep-going --output-sync=line --no-print-directory test-host test-boot

test-host: lint $(BIN)/actionlint
	$(PYTEST) tests/composer tests/c tests/build

test-boot: test-tools .venv/installed-dev
	$(PYTEST) tests/boot

# A case of each claim in the README that only the campaign tries in full.
test-headline: test-headline-boot test-headline-host

test-headline-boot: test-tools .venv/installed-dev
	$(PYTEST) -m headline tests/boot

# With --jobs=2, this compiles what the other will need.
test-headline-host: test-tools .venv/installed-dev
	MAKEFLAGS= PYTHONPATH=bench $(BIN)/python tests/prebuild.py
	$(PYTEST) -m headline tests/composer tests/c tests/build

# In minimal Debian 12 and 13, which it installs in chroots. So it needs root.
test-distributions: test-tools .venv/installed-dev
	$(PYTEST) tests/distributions -k '$(ONLY)'

lint: test-tools .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(SOURCE_FILES) '*.[ch]' '*.[ch]pp' | xargs clang-format --dry-run --Werror
	$(SOURCE_FILES) | xargs grep -l -m1 '^#!/.*sh$$' | grep -v '\.j2$$' | xargs shellcheck

# Apart from the other linters, since it takes minutes.
tidy: test-tools .venv/installed-dev
	PYTHONPATH=bench $(BIN)/python tools/tidy.py

# CBMC and herd7 come from later releases of Debian, and are unpacked in the cache.
prove: .venv/installed
	@tools/install-packages gcc gcc-aarch64-linux-gnu
	$(BIN)/python proofs/runner/prove.py $(ONLY)

# Three lanes, which take turns at one emulator. The first two show their figures as they go.
campaign: test-tools .venv/installed-dev $(BIN)/actionlint
	RINGMASTER_EMULATOR_LOCK="$(abspath .venv/emulator.lock)" $(MAKE) --jobs=3 --keep-going \
		--no-print-directory campaign-boot campaign-systems campaign-host

campaign-boot:
	$(PYTEST) -s -m '' tests/boot --ignore tests/boot/test_campaign.py

campaign-systems:
	$(PYTEST) -s -q -m '' tests/boot/test_campaign.py

campaign-host:
	MAKEFLAGS= PYTHONPATH=bench $(BIN)/python tests/prebuild.py
	$(PYTEST) -q -m '' tests/composer tests/c tests/build tests/distributions

pendulum drone: build-tools .venv/installed-studies
	$(BIN)/python bench/case_study.py $@ $(if $(PLOT),--plot "$(PLOT)")

fuzz: test-tools .venv/installed-dev
	RINGMASTER_FUZZ_STEPS=$(FUZZ_STEPS) $(BIN)/pytest -s tests/c/test_fuzz.py tests/c/test_io.py

bench: test-tools .venv/installed-dev
	$(BIN)/python bench/checker.py
	$(BIN)/python bench/rebuild.py
	$(BIN)/python bench/edit_loop.py
	$(BIN)/python bench/drivers.py
	$(BIN)/python bench/web_server.py
	$(BIN)/python bench/round_trip.py
	$(BIN)/python bench/network.py
	$(MAKE) bench-io

bench-io: test-tools .venv/installed
	$(BIN)/python bench/io_speed.py $(ROWS)

conformance: test-tools .venv/installed
	$(BIN)/python bench/conformance.py $(CASES)

count-boards: .venv/installed
	$(BIN)/python tools/count_boards.py

schemas: .venv/installed
	$(BIN)/python -m ringmaster.tools.manual

format: test-tools .venv/installed-dev
	$(BIN)/ruff format .
	$(SOURCE_FILES) '*.[ch]' '*.[ch]pp' | xargs clang-format -i

build-tools:
	@tools/install-packages $(BUILD_PACKAGES)

test-tools: build-tools
	@tools/install-packages $(TEST_PACKAGES)

.venv/installed: pyproject.toml | build-tools
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q composer
	touch $@

$(BIN)/actionlint: | test-tools .venv/installed
	GOBIN="$(abspath $(BIN))" go install $(ACTIONLINT)

.venv/installed-studies: .venv/installed
	$(BIN)/pip install --quiet --editable '.[studies]'
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev,studies]'
	touch $@
