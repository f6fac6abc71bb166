# Keeps the output in docs/tour.md true, and the files that it names.
cp "$REPOSITORY/examples/sum.c" .
unset FERRY_DEVICE
follow tour.md sum.c
grep -oP '\]\(\K[^)#]+' "$REPOSITORY/docs/tour.md" | (cd "$REPOSITORY/docs" && xargs ls -d)
