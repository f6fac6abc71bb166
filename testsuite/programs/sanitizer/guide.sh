# Follows docs/debugging.md: makes its edits, runs its commands, and finds its lines in their output.
cp "$REPOSITORY/examples/relax.c" .
unset FERRY_DEVICE
block='' removed='' added='' rest='' commands=0

while IFS= read -r line; do
    case $block:$line in
    'diff:```')
        text=$(<relax.c)
        [[ $text == *"$removed"* ]]
        printf '%s\n' "${text/"$removed"/"$added"}" >relax.c
        block='' removed='' added=''
        ;;
    *:'```'*) block=${line#'```'} ;;
    diff:-*) removed+=${line#-}$'\n' ;;
    diff:+*) added+=${line#+}$'\n' ;;
    console:'$ '*)
        rest=$(bash -c "${line#'$ '}" 2>&1 </dev/null | tr -s ' ' || true)
        commands=$((commands + 1))
        ;;
    console:*)
        while IFS= read -r piece; do
            [[ $rest == *"$piece"* ]]
            rest=${rest#*"$piece"}
        done < <(tr -s ' ' <<<"${line//…/$'\n'}")
        ;;
    esac
done <"$REPOSITORY/docs/debugging.md"

((commands > 0))
[[ $rest != *warning* ]]
