#!/usr/bin/env bash
# Builds the wheel and uses it from outside the checkout. The libraries are borrowed from .venv.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
python="$root/.venv/bin/python"
temporary_directory="$(mktemp -d)"
trap 'rm -rf "$temporary_directory"' EXIT

"$python" -m build --wheel --outdir "$temporary_directory" "$root" >/dev/null
cd "$temporary_directory"
"$python" -m venv env
site='import sysconfig; print(sysconfig.get_path("purelib"))'
# A directory in a .pth file is searched, but not its own .pth files, which excludes the checkout.
"$python" -c "$site" >"$(env/bin/python -c "$site")/libraries.pth"
env/bin/python -m pip install --quiet --no-deps --ignore-installed copolylib-*.whl

env/bin/python -c 'import copolylib, sys; assert copolylib.__file__.startswith(sys.prefix)'
env/bin/copolylib copy notebooks
test "$(ls notebooks/*.ipynb | wc -l)" -eq "$(ls "$root"/notebooks/*.ipynb | wc -l)"
env/bin/copolylib run 00 --profile smoke --data practice --no-cache --out results
test -s results/index.html
echo "The wheel works."
