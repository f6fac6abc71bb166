! Every right side is read as it was before the statement, whichever order the elements are stored in.
program array_assignment
  implicit none
  type :: row
    integer :: cells(3)
  end type
  integer, target :: a(8), m(4, 4)
  integer :: old(4, 4), i, j, n
  integer, pointer :: p(:), q(:)
  integer, allocatable :: grown(:)
  type(row) :: rows(3)
  character(3) :: words(3)
  integer :: codes(200)
  real :: x(5), y(5)
  real(8) :: left(300, 131), right(131, 3)

  ! Subscripts that differ only in the case of a character are not the same.
  codes = [(i, i = 1, 200)]
  codes(iachar('a'):iachar('a') + 99) = codes(iachar('A'):iachar('A') + 99) + 1
  if (any(codes(97:196) /= [(i + 1, i = 65, 164)])) error stop 100

  n = 8
  call reset(); a(2:n) = a(1:n-1)
  if (any(a /= [1, 1, 2, 3, 4, 5, 6, 7])) error stop 1
  call reset(); a(:n-1) = a(2:)
  if (any(a /= [2, 3, 4, 5, 6, 7, 8, 8])) error stop 2
  call reset(); a(2:n-1) = a(1:n-2) + a(3:n)
  if (any(a /= [1, 4, 6, 8, 10, 12, 14, 8])) error stop 3
  call reset(); a = a(n:1:-1)
  if (any(a /= [8, 7, 6, 5, 4, 3, 2, 1])) error stop 4
  call reset(); a(n-1:1:-1) = a(n:2:-1); a(1::2) = a(2::2) + a(1)
  if (any(a /= [5, 3, 7, 5, 9, 7, 10, 8])) error stop 5
  call reset(); a([3, 1, 2]) = a(1:3); a(4:6) = a(a(1:3) + 3)
  if (any(a /= [2, 3, 1, 5, 6, 4, 7, 8])) error stop 6
  call reset(); p => a(2:); q => a(:7); p = q
  if (any(a /= [1, 1, 2, 3, 4, 5, 6, 7])) error stop 7
  call reset(); call shift(a(2:), a(:7))
  if (any(a /= [1, 1, 2, 3, 4, 5, 6, 7])) error stop 8

  call reset(); m(2:4, 1:3) = m(1:3, 2:4)
  if (any(m(2:4, 1:3) /= old(1:3, 2:4))) error stop 9
  call reset(); m(1:3, 2:4) = m(2:4, 1:3)
  if (any(m(1:3, 2:4) /= old(2:4, 1:3))) error stop 10
  call reset(); m(3, :) = m(:, 1)
  if (any(m(3, :) /= old(:, 1))) error stop 11
  call reset(); m = transpose(m) + cshift(m, -5, 2)
  if (any(m /= transpose(old) + old(:, [4, 1, 2, 3]))) error stop 12

  rows = [row([1, 2, 3]), row([4, 5, 6]), row([7, 8, 9])]
  rows%cells(2) = rows(1)%cells
  rows(:)%cells(3) = rows(1)%cells(:)
  if (any(rows%cells(2) /= [1, 2, 3]) .or. any(rows%cells(3) /= [1, 1, 3])) error stop 13
  words = ['abc', 'def', 'ghi']
  words(:)(1:2) = words(1)(2:3)
  if (any(words /= ['bcc', 'bcf', 'bci'])) error stop 14

  grown = [integer ::]
  do i = 1, 200
    grown = [grown, i]
  end do
  grown = grown(:100)
  grown = pack(grown, mod(grown, 25) == 0)
  if (size(grown) /= 4 .or. any(grown /= [25, 50, 75, 100])) error stop 15

  x = [-2, -1, 0, 1, 2]
  where (x > 0)
    x = -1 / x
  elsewhere (x < 0)
    where (x < -1) x = x(5:1:-1)
  elsewhere
    x = 9
  end where
  if (any(x /= [-0.5, -1.0, 9.0, -1.0, -0.5])) error stop 16

  where (x < 0)
    x = 2 * x
    y = x + 1
  elsewhere
    y = 0
  end where
  where (y < 0)
    x = 0
    y = sum(x)
  end where
  if (any(y /= [0, 7, 0, 7, 0])) error stop 22

  call reset()
  forall (i = 1:4, j = 1:4, i /= j) m(i, j) = m(j, i)
  if (any(m /= transpose(old))) error stop 17
  a = [2, 3, 4, 5, 6, 7, 8, 1]
  forall (i = 1:8) a(a(i)) = i
  if (any(a /= [8, 1, 2, 3, 4, 5, 6, 7])) error stop 18
  call reset()
  forall (i = 2:7, a(i - 1) < 4)
    a(i) = q(i - 1) + 10
    m(i - 1, :) = m(i, :) + a(i)
  end forall
  if (any(a /= [1, 11, 12, 13, 5, 6, 7, 8]) .or. any(m(2, :) /= old(3, :) + 12)) error stop 19
  forall (i = 1:3) words(i) = words(4 - i)
  if (words(1) /= 'bci' .or. words(3) /= 'bcc') error stop 20

  left = reshape([(mod(i, 7), i = 1, size(left))], shape(left))
  right = reshape([(mod(i, 5), i = 1, size(right))], shape(right))
  if (any(matmul(left, right) /= reshape([((sum(left(i, :) * right(:, j)), i = 1, 300), j = 1, 3)], [300, 3]))) error stop 23
  if (any(matmul(left, right(:, 2)) /= [(sum(left(i, :) * right(:, 2)), i = 1, 300)])) error stop 24

  if (automatic(10) /= 10 .or. automatic(5000000) /= 5000000) error stop 21
contains
  subroutine reset()
    integer :: k
    a = [(k, k = 1, 8)]
    m = reshape([(k, k = 1, 16)], [4, 4])
    old = m
  end subroutine

  subroutine shift(to, from)
    integer, target :: to(:), from(:)
    to = from
  end subroutine

  ! The larger one would not fit on the stack.
  integer function automatic(count)
    integer, intent(in) :: count
    real(8) :: work(count)
    call random_number(work)
    automatic = size(pack(work, work < 2))
  end function
end program
