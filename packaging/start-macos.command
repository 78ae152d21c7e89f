#!/bin/sh
# Double-click this to start cropviewer. It finds Python, and launch.py does the rest.

# Terminal may be set to close when this ends.
stop() {
    printf '%s\n' "" "$@" "Press Return to close."
    read -r _
    exit 1
}

find_python() {
    # The versions that the libraries are known to have builds for come first.
    for name in python3.14 python3.13 python3.12 python3.11 python3; do
        python=$(command -v "$name") || continue
        # Apple's own is too old, and asking it offers to install the developer tools.
        [ "$python" = /usr/bin/python3 ] && [ "$(uname)" = Darwin ] && continue
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return 0
    done
    return 1
}

# Where python.org and Homebrew put it, which the user's shell may not have been told.
[ "$(uname)" = Darwin ] && PATH="$PATH:/usr/local/bin:/opt/homebrew/bin"

find_python || stop "cropviewer needs Python, from 3.11 to 3.14, and none was found." \
    "Install Python 3.14 from https://www.python.org/downloads/macos/" \
    "Then double-click this file again."

echo "Starting cropviewer. The first time takes some minutes. Leave this window open."
echo "To start without it, choose Help > Add cropviewer to the applications."
"$python" "$(dirname "$0")/launch.py" "$@" || stop "cropviewer stopped. The cause is above."
