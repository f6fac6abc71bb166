! A kernel, and a procedure of another file that it calls, write just what the host does.
! sources: parts/reports.f90
! env: FERRY_PRINT_BYTES=4096
! prints: before
! prints: kernel 7 T .5
! prints: row  1  2  3
! prints: after
use reports
implicit none
integer, parameter :: n = 34
integer :: row(3) = [1, 2, 3], own, other, i, status, long(2000), back(2000), seen(n), numbers(n)
character(200) :: line, expected
character(12) :: names(n), pair(2)

print *, 'before'
!$omp target
print *, 'kernel', 7, .true., 0.5
!$omp end target
!$acc serial
print '(a, 3i3)', 'row', row
!$acc end serial
print *, 'after'

open (newunit=own, status='scratch')
open (newunit=other, status='scratch')
call report(own, 3)
!$omp target
call report(other, 3)
!$omp end target
rewind (own)
rewind (other)
do i = 1, 8
  read (own, '(a)') expected
  read (other, '(a)') line
  if (line /= expected) error stop 1
end do
if (line /= '  +0,5  +1,0  +1,5 ends') error stop 2

! Many threads' statements are never mixed, and each has an internal unit of its own.
rewind (other)
!$acc parallel loop copyout(names, numbers)
do i = 1, n
  write (other, *) i, 2 * i, 3 * i
  write (names(i), '(a, i0)') 'cell ', i
  read (names(i)(5:), *) numbers(i)
end do
if (names(12) /= 'cell 12' .or. any(numbers /= [(i, i = 1, n)])) error stop 3
rewind (other)
seen = 0
!$omp target teams distribute parallel do private(row) map(seen)
do i = 1, 4
  read (other, *) row
  if (all(row == row(1) * [1, 2, 3])) seen(row(1)) = 1
end do
do i = 5, n
  read (other, *) row
  if (all(row == row(1) * [1, 2, 3])) seen(row(1)) = 1
end do
if (any(seen /= 1)) error stop 4

! A failure reaches `iostat` and `iomsg`, and an item may be longer than the buffer.
long = [(i, i = 1, 2000)]
back = 0
pair = 'untouched'
!$omp target map(status, line, back, pair) map(from: row)
write (pair, '(i0)') 42
write (other, '(i3)', iostat=status, iomsg=line) 'text', 1.5
open (77, status='scratch', form='unformatted')
write (77) 1000, long
rewind (77)
read (77) row(1), back(2 * row(1):2:-2)
inquire (77, number=row(2))
close (77)
!$omp end target
if (any(pair /= ['42       ', 'untouched'])) error stop 5
if (status <= 0 .or. index(line, 'edit descriptor') == 0) error stop 6
if (any(back(2000:2:-2) /= long(:1000)) .or. any(back(::2) /= 0) .or. row(2) /= 77) error stop 7
end
