#!/bin/sh
# Install those of the named Debian packages that are missing.
set -eu

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*" >&2
    exit 0
fi

missing=
for package; do
    case $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) in
    installed* | *" installed"*) ;;
    *) missing="$missing $package" ;;
    esac
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
if [ "$(id -u)" -eq 0 ]; then
    set -- env
elif command -v sudo >/dev/null; then
    set -- sudo env
else
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
fi
# One unreachable third-party source must not stop packages that the others have.
"$@" apt-get -q update || echo "Some package lists could not be refreshed." >&2
# shellcheck disable=SC2086 # one word per package
"$@" DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120 install \
    --no-remove --no-install-recommends $missing
