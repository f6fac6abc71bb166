module reports
  implicit none
  type :: sample
    integer :: id
    real :: weights(2)
    character(3) :: tag
  end type
contains
  ! Writes an item of each kind, in each way.
  subroutine report(unit, k)
    integer, intent(in) :: unit, k
    integer :: grid(3, 4), i
    character(20) :: form
    grid = reshape([(i * k, i = 1, 12)], [3, 4])
    write (unit, *) 'list', k, int(k, 1), 2_8**40 * k, k / 3., k / 3d0, 1d300 / k, k > 0
    write (unit, *) cmplx(k, -0.5), cmplx(1d-9, k, 8), real(k, 10) / 7, sample(k, [1.5, 2.5], 'abc')
    write (unit, '(a, i5.3, es12.4, /, f8.2, t30, l2, z4)') 'formatted', k, k * 1e5, k / 7d0, .true., 255
    write (unit, 10) grid(3:1:-2, ::2), (i, grid(2, i), i = 1, 2), grid(:, 2:1)
    write (form, '("(", i0, "f6.1)")') k
    write (unit, form, decimal='comma', sign='plus', advance='no') (i / 2., i = 1, k)
    write (unit, '(a)') ' ends'
10  format (3(i4, :, ','))
  end subroutine
end module
