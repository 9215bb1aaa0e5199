#!/usr/bin/env bash
# Runs a Windows CPython under Debian's Wine, in a copy of the working tree, with loopback only.
# `make test-windows` runs this script, whose arguments are passed to Python. Everything but Debian's
# packages is kept in .venv-windows. Delete that folder to start again.
set -euo pipefail
cd "$(dirname "$0")/.."

home="$PWD/.venv-windows"
drive="$home/wine/drive_c"
packages="$drive/venv/Lib/site-packages"
python='C:\venv\Scripts\python.exe'
version=3.11 # Later ones call functions that Wine 8 lacks.

# Runs a command with a clean environment, and waits until Wine has ended. The streams are pipes,
# since Python cannot start under Wine on some other kinds. The new process namespace takes with it
# whatever a test leaves running.
isolated() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(--map-root-user)
  # shellcheck disable=SC2016
  : | unshare "${as_root[@]}" --net --pid --fork --kill-child --mount-proc \
    env -i -C "$drive/repo" PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="$home" USER=dev LANG=C.UTF-8 \
    WINEPREFIX="$home/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=' \
    WINEPATH='C:\programs;C:\programs\Library\bin' \
    bash -c 'ip link set lo up; "$@"; status=$?; wineserver -k; wineserver -w; exit $status' - "$@" \
    2>&1 | cat
}

install_wine() {
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends wine wine64 iproute2 binutils-mingw-w64-x86-64
}

copy_working_tree() {
  rm -rf "$drive/repo"
  mkdir -p "$drive/repo"
  git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$drive/repo"
}

# Rust's extensions, such as pydantic's, take random bytes from a library that Wine 8 lacks.
# This one passes the call on to an older function that does the same.
add_random_library() {
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
  x86_64-w64-mingw32-as -o "$home/empty.o" /dev/null
  x86_64-w64-mingw32-ld --shared --entry 0 "$home/empty.o" "$home/random.def" \
    -o "$drive/windows/system32/bcryptprimitives.dll"
}

install_windows() {
  isolated wine winecfg -v win10
  rm -f "$home/wine/dosdevices/z:" # A link to /, which would trap tools that search the checkout.
  add_random_library
  rm -rf "$drive/programs" "$drive/venv"
  micromamba create --yes --quiet -p "$drive/programs" --platform win-64 -c conda-forge \
    "python=$version" nodejs=20
  isolated wine 'C:\programs\python.exe' -m venv --without-pip 'C:\venv'

  # Unlike pip, uv can judge a requirement's markers for another system. The Makefile installs uv.
  .venv-uv/bin/uv pip install --quiet --python .venv-uv --target "$packages" \
    --python-platform x86_64-pc-windows-msvc --python-version "$version" --only-binary :all: \
    --link-mode copy -r pyproject.toml --extra all -r requirements/dev.txt pip editables \
    pytest-rerunfailures
  # Wine 8 knows this structure of Windows only without its last field.
  sed -i '/"dwExclusiveFlags"/d' "$packages/truststore/_windows.py"
  cat tools/windows_psutil_patch.py >>"$packages/psutil/_pswindows.py"
  isolated wine "$python" -m pip install --quiet --no-index --no-deps --no-build-isolation -e .
}

hash wine ip x86_64-w64-mingw32-ld 2>/dev/null || install_wine
mkdir -p "$home"
exec 9>"$home/lock"
flock 9 # Two runs would replace each other's copy.
copy_working_tree
recipe=$(cat pyproject.toml requirements/dev.txt tools/windows* | sha256sum)
if [ "$recipe" != "$(cat "$home/ready" 2>/dev/null)" ]; then
  rm -f "$home/ready"
  install_windows
  echo "$recipe" >"$home/ready"
fi
isolated wine "$python" "$@"
