# Hands a hook's payload to the Click binary. Arguments: the host, and `start` for SessionStart.
#
# This runs before and after every tool call, so it uses only builtins. It always exits with 0,
# since both hosts take 2 as a refusal.

if [ -n "${CLICK_HOME-}" ]; then
    state=$CLICK_HOME
elif [ "${OS-}" = Windows_NT ]; then
    state=${LOCALAPPDATA-}/click
else
    state=${XDG_STATE_HOME:-${HOME-}/.local/state}/click
fi

# Click notes its own path when it is installed and when a conversation starts.
noted=
[ -r "$state/hosts/binary" ] && IFS= read -r noted <"$state/hosts/binary"
if [ "${2-}" != start ] && [ -x "$noted" ]; then
    "$noted" hook "$1"
    exit 0
fi

# Other programs are called `click` too. A relative folder would let a project supply one.
set -f
IFS=:
for folder in $PATH "${HOME-}/.local/bin" "${CARGO_HOME:-${HOME-}/.cargo}/bin" noted; do
    case $folder in
    noted) click=$noted ;;
    /*) click=$folder/click ;;
    *) continue ;;
    esac
    if [ -x "$click" ] && [ "$("$click" hook --identify 2>/dev/null </dev/null)" = click-receipts ]; then
        "$click" hook "$1"
        exit 0
    fi
done

if [ "${2-}" = start ]; then
    echo '{"systemMessage": "The Click plugin is idle: its `click` command is not installed. Install it as its README says, then run: click install"}'
fi
exit 0
