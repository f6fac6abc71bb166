# A distribution's flags keep the build's folder out of an object.
echo 'const char *where = __FILE__;' >place.c

ferry -g -ffile-prefix-map="$PWD"=/source -c "$PWD/place.c"
[[ $(grep -cF "$PWD" place.o) == 0 ]]
prints '"/b/place.c"' ferry -E -P -fmacro-prefix-map="$PWD"=/a -fmacro-prefix-map="$PWD"=/b "$PWD/place.c"
prints "$PWD" ferry -E -P -fdebug-prefix-map="$PWD"=/a "$PWD/place.c"
fails OLD=NEW ferry -ffile-prefix-map=here -c place.c
