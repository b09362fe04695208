TOOLS := scripts/tools.sh
TARGET := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*bash' .ci benches conformance deploy fuzz/run scripts)
PYTHON_SCRIPTS = $(wildcard benches/*.py benches/operators/*.py conformance/*.py scripts/*.py)

.PHONY: test test-data checker lint queries demo bench score conformance fuzz licenses validate-deploy release dist

test: lint checker test-data
	$(TOOLS) git helm helm3 helm4 kustomize kubectl postgres chromedriver -- cargo test --locked

# GitHub's and Google's API descriptions, which the simulator needs. They are downloaded once.
test-data:
	$(TOOLS) npm pip -- scripts/published.py

# Builds the checker without the service, as the GitHub Action does, and tries it.
checker:
	$(TOOLS) helm -- cargo run --locked --no-default-features -- check examples/operator

lint:
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/main.rs
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings
	$(TOOLS) shellcheck -- shellcheck $(SHELL_SCRIPTS)
	$(TOOLS) actionlint shellcheck -- actionlint .github/workflows/*.yml
	$(TOOLS) ruff -- ruff check --no-cache $(PYTHON_SCRIPTS)
	$(TOOLS) mypy -- mypy --strict --cache-dir $(TARGET)/mypy $(PYTHON_SCRIPTS)

# Regenerates .sqlx. Run it after you change a query or add a migration.
queries:
	$(TOOLS) postgres -- scripts/queries.sh

# REPO, BASE and HEAD reach the demo through the environment, as make passes them on.
demo: test-data
	@echo "Compiling Bowsprit and its simulator. The first time, this takes a few minutes."
	$(TOOLS) git helm postgres -- cargo test --locked --test demo

# BENCH picks the service's benchmarks by name. AGONES, a clone, adds those that check it against helm.
bench: export BOWSPRIT = $(TARGET)/release/bowsprit
bench: release test-data
	$(TOOLS) git helm postgres -- cargo test --locked --quiet --bench service -- $(BENCH)
	$(if $(BENCH),,$(TOOLS) kube-apiserver -- benches/decisions.py)
	$(if $(BENCH),,$(TOOLS) git kustomize -- benches/operators/packages.py $(if $(CLONES),--clones $(CLONES)))
	$(if $(AGONES),$(TOOLS) git helm -- benches/check.py $(AGONES))

# SCORE picks measures and passes flags. CLONES is a folder of clones to use in place of cloning from GitHub.
score: release
	$(TOOLS) git helm kustomize -- benches/operators/score.py --bowsprit $(TARGET)/release/bowsprit \
		$(if $(CLONES),--clones $(CLONES)) $(SCORE)

conformance: release
	BOWSPRIT=$(TARGET)/release/bowsprit $(TOOLS) helm helm3 helm4 kube-apiserver -- conformance/run

# FUZZ picks targets by name, and FUZZ_SECONDS is the time for each.
fuzz:
	fuzz/run $(or $(FUZZ_SECONDS),180) $(or $(FUZZ),commands denials failures owners go)

licenses:
	$(TOOLS) cargo-deny -- cargo-deny --locked check licenses

validate-deploy:
	cargo build --locked
	BOWSPRIT=$(TARGET)/debug/bowsprit $(TOOLS) helm kube-apiserver docker-compose tofu promtool -- deploy/validate

release:
	cargo build --locked --release

# The files that a release publishes for this platform.
dist: release
	scripts/dist.sh pack $(TARGET)/release/bowsprit $(TARGET)/dist
