# shellcheck shell=bash
# Installs missing programs for the other scripts, which run from the project's root.

export PATH="$PATH:/usr/sbin:$PWD/target/tools/bin"

# need_debian PROGRAM:PACKAGE...
need_debian() {
    local pair packages=() as_root=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || packages+=("${pair##*:}")
    done
    [ ${#packages[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install these, and run this again: ${packages[*]}" >&2
        return 1
    fi
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# need_conda_forge PROGRAM PACKAGE: for what Debian lacks. It goes into target/tools.
need_conda_forge() {
    command -v "$1" >/dev/null && return 0
    local installer action
    for installer in micromamba mamba conda; do
        if command -v "$installer" >/dev/null; then
            [ -d target/tools/conda-meta ] && action=install || action=create
            "$installer" "$action" -y -q -p "$PWD/target/tools" -c conda-forge "$2"
            return
        fi
    done
    echo "Install $1 (or micromamba, which can fetch it), and run this again." >&2
    return 1
}
