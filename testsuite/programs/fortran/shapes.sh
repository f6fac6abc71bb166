# `-fcheck=bounds` stops at shapes that do not agree, and passes those that do.

cat >shapes.f90 <<'END'
program shapes
real, target :: a(4), b(4), m(4, 4)
real, pointer :: view(:, :)
character(4) :: text
character(12) :: which
call get_command_argument(1, which)
a = 1; b = 1; m = 1; text = 'abcd'
call maybe(a)
a(:) = b(:size_for('assigned'))
a = a + b(:size_for('added'))
where (b(:size_for('masked')) > 0) a = 0
a(1) = sum(a, b(:size_for('summed')) > 0)
a = matmul(m, b(:size_for('multiplied')))
m = reshape(m(:, :size_for('reshaped')), [4, 4])
m = cshift(m, int(b(:size_for('shifted'))))
a = unpack(b(:size_for('unpacked')), b > 0, 0.)
view(1:2, 1:2) => b(:size_for('remapped'))
a(:2) = b([1, 8 - size_for('picked')])
text(:1) = text(4:8 - size_for('cut'))
print *, 'all agree'
contains
  integer function size_for(name)
    character(*) :: name
    size_for = merge(3, 4, name == which)
  end function
  subroutine maybe(x, y)
    real :: x(:)
    real, optional :: y(:)
    x = max(x, 0., y)
  end subroutine
end
END
ferry -fcheck=bounds shapes.f90 -o shapes
prints 'all agree' ./shapes
line=9
for case in assigned added masked summed multiplied reshaped shifted unpacked remapped picked cut; do
    prints "shapes.f90:$((line++)): error:" bash -c "./shapes $case; true"
done
