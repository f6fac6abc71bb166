# Checks a file of twins, as twins.h describes them: twins FILE OPTION...
twins() {
  local source=$HERE/parts/$1 cases=0 line text name
  shift
  ferry "$@" -O2 -fsanitize=offload "$source" -o right
  ferry "$@" -O1 -fsanitize=offload -DWRONG "$source" -o wrong
  test -z "$(./right 2>&1 || echo failed)" || { ./right; return 1; }
  while IFS=: read -r line name text; do
    fails "error:$text" ./wrong "$name"
    fails "${source##*/}:$line:" ./wrong "$name"
    cases=$((cases + 1))
  done < <(grep -nE '(//|!) [a-z_]+: the ' "$source" | sed -E 's@^([0-9]+):.*(//|!) ([a-z_]+:)@\1:\3@')
  test "$cases" -gt 0
}
