# Headings that the standard rules out get an error.
printf '%s\n' 'function pick(k, *)' end >star.f90
fails 'only a subroutine can have alternate returns' ferry -c star.f90
printf '%s\n' 'character*(*) function shout()' "shout = '!'" 'entry number()' 'number = 1' end >mixed.f90
fails 'where one entry returns text of assumed length, all must' ferry -c mixed.f90
