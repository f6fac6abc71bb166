# The umask decides who may read a file that a Fortran program makes.
cat > source.f90 <<'END'
open(10, file='named.txt', status='replace')
write(10, *) 1
write(11, *) 2
end
END
ferry source.f90
(umask 022 && ./a.out)
[[ $(stat -c %a named.txt fort.11) == $'644\n644' ]]
rm named.txt fort.11
(umask 077 && ./a.out)
[[ $(stat -c %a named.txt fort.11) == $'600\n600' ]]
