! `print *` works in a kernel, and keeps its place among the host's lines.
! prints: before
! prints: kernel 7 T 0.5
! prints: row 1 2 3
! prints: after
implicit none
integer :: row(3) = [1, 2, 3]
print *, 'before'
!$omp target
print *, 'kernel', 7, .true., 0.5
!$omp end target
!$acc serial
print *, 'row', row
!$acc end serial
print *, 'after'
end
