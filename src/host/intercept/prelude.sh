# Written by Click. Each function below sends one spelling of a check through `click run`.

# Only Bash outside POSIX mode and zsh allow functions with names such as ./gradlew.
[ -n "${BASH_VERSION-}${ZSH_VERSION-}" ] || return 0
case :${SHELLOPTS-}: in *:posix:*) return 0 ;; esac

# With a function, a background job's id would be that of a subshell, not of the program.
case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
*'$!'* | *'$\!'* | *'${!}'* | *'kill %'* | *'kill -'*' %'* | *'jobs -'*) return 0 ;;
esac

# Git Bash runs any script, but Windows starts only programs and batch files, such as npm's npm.cmd.
__click_can_start() {
    [ "${OS-}" = Windows_NT ] || return 0
    set -- "$(type -P -- "$1")"
    case $1 in *.exe | *.cmd | *.bat) return 0 ;; esac
    [ -f "$1.exe" ] || [ -f "$1.cmd" ] || [ -f "$1.bat" ]
}

# Tells this line's requests from those of any other line. A sandbox gives every line the same $$.
__click_line=$$-$RANDOM-$RANDOM

# A copy of the agent's own output, which Click's line reaches from inside a pipeline.
if [ -n "${ZSH_VERSION-}" ]; then
    exec {__click_fd}>&1
else
    __click_fd=97
    exec 97>&1
fi

