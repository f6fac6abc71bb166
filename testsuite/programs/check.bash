# What every test script can use. A command that begins with `!` would never stop a script.

# fails TEXT COMMAND...: the command exits with 1, and says TEXT.
fails() {
    local wanted=$1 said status=0
    shift
    said=$("$@" 2>&1) || status=$?
    [[ $status == 1 && $said == *"$wanted"* ]]
}

# prints TEXT COMMAND...: the command succeeds, and says TEXT.
prints() {
    local wanted=$1 said
    shift
    said=$("$@" 2>&1)
    [[ $said == *"$wanted"* ]]
}

# never TEXT COMMAND...: the command succeeds, and does not say TEXT.
never() {
    local unwanted=$1 said
    shift
    said=$("$@" 2>&1)
    [[ $said != *"$unwanted"* ]]
}
