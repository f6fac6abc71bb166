# Options hide a warning, or make it an error, by GCC's name for it.
echo 'int f(void) { return undeclared(); }' >old.c
name=implicit-function-declaration

prints "[-W$name]" ferry -c old.c
fails "[-Werror=$name]" ferry -Werror=$name -c old.c
never undeclared ferry -Werror -Wno-$name -c old.c
prints warning ferry -Wno-error=$name -Werror -c old.c
prints warning ferry -Werror=int-conversion -c old.c
