# Follows docs/debugging.md, and ends with a program that draws no warning.
cp "$REPOSITORY/examples/relax.c" .
unset FERRY_DEVICE
follow debugging.md relax.c
[[ $rest != *warning* ]]
