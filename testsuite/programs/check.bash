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

# follow PAGE FILE: makes the edits in a page's `diff` blocks to FILE, runs the commands in its `console`
# blocks, and finds their lines in the output, in order. `…` stands for any text. Leaves in `rest` what
# the last command printed after those lines.
follow() {
    local block='' removed='' added='' commands=0 line text piece
    while IFS= read -r line; do
        case $block:$line in
        'diff:```')
            text=$(<"$2")
            [[ $text == *"$removed"* ]]
            printf '%s\n' "${text/"$removed"/"$added"}" >"$2"
            block='' removed='' added=''
            ;;
        *:'```'*) block=${line#'```'} ;;
        diff:-*) removed+=${line#-}$'\n' ;;
        diff:+*) added+=${line#+}$'\n' ;;
        console:'$ '*)
            rest=$(bash -c "${line#'$ '}" 2>&1 </dev/null | tr -s ' \t' ' ' || true)
            commands=$((commands + 1))
            ;;
        console:*)
            while IFS= read -r piece; do
                [[ $rest == *"$piece"* ]]
                rest=${rest#*"$piece"}
            done < <(tr -s ' ' <<<"${line//…/$'\n'}")
            ;;
        esac
    done <"$REPOSITORY/docs/$1"
    ((commands > 0))
}
