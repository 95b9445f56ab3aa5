# Where the library is, and how to start Python. `suitesmith init` writes its own.
lib: src/suitesmith
# A queued experiment runs in a copy of the checkout. PYTHONPATH makes it import that copy's code,
# and DVC_ROOT, which DVC sets, lets it find the original's .venv.
python: env PYTHONPATH=src PATH="$DVC_ROOT/.venv/bin:$PATH" python
