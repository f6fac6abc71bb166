# A failure says why, exits with 1, and leaves no file behind.
printf '#define ADD(a) (a + missing)\nint f(void) { return ADD(1); }\n' >wrong.c
printf 'int absent(void);\nint main(void) { return absent(); }\n' >unlinked.c
printf '#warning look\nint x;\n' >warned.c

fails 'in the expansion of `ADD`' ferry -c -MD wrong.c
fails 'undefined reference' ferry unlinked.c
fails 'cannot read `nothing.c`' ferry nothing.c
fails 'no input files' ferry -O2
fails '`-fshort-enums` is not supported' ferry -fshort-enums -c warned.c
fails 'unknown option `-fshort-tempers`' ferry -fshort-tempers -c warned.c
fails 'would overwrite' ferry -c warned.c -o warned.c
fails 'cannot write `no/such.o`' ferry -c warned.c -o no/such.o
fails 'has an output of its own' ferry -c warned.c unlinked.c -o both.o
fails look ferry -Werror -c warned.c
never look ferry -w -Wall -Wno-such-thing -c warned.c -o /dev/null
test -c /dev/null
test "$(ls -A | xargs)" = 'unlinked.c warned.c wrong.c'
