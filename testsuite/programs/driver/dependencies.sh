# Make reads the rules that -MD and its kin write, whatever the files are called.
mkdir 'my é' out
echo '#define VALUE 3' >'my é/a $b#c.h'
printf '#include <stddef.h>\n#include "a $b#c.h"\nint value = VALUE;\n' >unit.c
printf 'out/unit.o: unit.c\n\tferry -I "my é" -MMD -MP -c $< -o $@\n-include out/unit.d\n' >Makefile
touch -d '1 hour ago' unit.c 'my é'/*
make
make --question
never stddef.h cat out/unit.d
touch -d '1 hour' 'my é'/*
fails '' make --question

prints stddef.h ferry -I 'my é' -M unit.c
prints 'x $$y: unit.c' ferry -I 'my é' -MM -MT x -MQ '$y' unit.c
prints 'a\ $$b\#c.h' ferry -MM -MG unit.c
ferry -I 'my é' -Wp,-MD,named.d -c unit.c
prints 'unit.o: unit.c' cat named.d
