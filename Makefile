PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/.installed
	@for method in rcgf opnet; do \
		echo "== $$method"; \
		$(BIN)/sentcomp compress --method $$method --show-edits examples/sentences.txt || exit; \
	done

test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -c "from sentcomp.pipelines import load_pipeline; load_pipeline()"
	touch $@
