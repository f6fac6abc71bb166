# Array statements need no temporary where an order of the loop will do, and become vector loops.
compile() {
    printf 'subroutine update(a, b, n)\nreal(8) :: a(:, :), b(:, :)\n%s\nend\n' "$1" >update.f90
    ferry -O2 -S update.f90
    never malloc cat update.s
}
compile 'a(2:n, :) = a(1:n-1, :) + b(2:n, :)'
compile 'where (b > 0); a = b; b = 0; elsewhere; a = 1; end where'
for statement in 'a = b + 3 * a' 'a(:, n) = a(:, n - 1) * b(:, 1)' \
    'forall (integer :: j = 1:n, i = 1:n) a(i, j) = 2 * b(i, j)'; do
    compile "$statement"
    grep -q 'addpd\|mulpd' update.s
done
