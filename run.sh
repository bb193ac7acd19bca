#!/bin/sh
# Installs what Wick needs into .venv, if that has changed, and starts it.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
for python in "$here/.venv/bin/python" python3 python python3.14 python3.13 python3.12 python3.11; do
    if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null; then
        exec "$python" "$here/scripts/run.py" "$@"
    fi
done
echo "Wick needs Python 3.11 or newer: https://www.python.org/downloads/" >&2
exit 1
