# shellcheck shell=bash
# A client that openapi-generator makes from the published document submits a job, waits for it, and boots a VM.
java -jar "$OPENAPI_GENERATOR" generate -i "$WORKFLOWS/../../docs/openapi.json" -g python --package-name drover -o generated >generator.log
PYTHONPATH=generated "$PYTHON" "$WORKFLOWS/openapi.py"
