! Array code, dummy arguments, module variables and private copies inside target regions.
module physics
  implicit none
  real(8) :: gravity = 2
  real(8), allocatable :: table(:)
  !$omp declare target(gravity, table)
  type :: particle
    real(8) :: position(3) = 0
    integer, allocatable :: neighbours(:)
  end type
contains
  pure real(8) function weight(mass)
    !$omp declare target
    real(8), intent(in) :: mass
    weight = gravity * mass
  end function

  subroutine scale(a, factor, offset)
    real(8) :: a(0:, :)
    real(8), value :: factor
    real(8), optional :: offset(:)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2) map(a) map(to: offset)
    do j = 1, size(a, 2)
      do i = 0, ubound(a, 1)
        a(i, j) = factor * a(i, j)
        if (present(offset)) a(i, j) = a(i, j) + offset(j)
      end do
    end do
  end subroutine
end module

program openmp_kernels
  use physics
  implicit none
  integer, parameter :: n = 50
  real(8) :: a(4, n), norms(n), row(4), total, largest, columns(4)
  real(8), allocatable :: scratch(:)
  type(particle), allocatable :: cloud(:)
  integer :: i, j, last, hits, first, second
  logical :: all_positive
  common /pair/ first, second

  a = reshape([(i, i = 1, 4 * n)], shape(a))
  call scale(a, 2d0)
  call scale(a, 0.5d0, [(1d0, j = 1, n)])
  if (any(a /= reshape([(i + 1, i = 1, 4 * n)], shape(a)))) error stop 1

  !$omp target teams distribute parallel do private(row) map(from: norms)
  do j = 1, n
    row = a(4:1:-1, j) - minval(a(:, j))
    norms(j) = dot_product(row, row) + maxloc(row, 1) + count(row > 1)
  end do
  if (any(norms /= 14 + 1 + 2)) error stop 2

  total = 0; largest = 0; columns = 0; all_positive = .true.
  !$omp target teams distribute parallel do reduction(+: total, columns) &
  !$omp& reduction(max: largest) reduction(.and.: all_positive) lastprivate(last)
  do j = 1, n
    total = total + weight(a(1, j))
    columns = columns + a(:, j)
    largest = max(largest, a(4, j))
    all_positive = all_positive .and. a(2, j) > 0
    last = j
  end do
  if (total /= 2 * sum(a(1, :)) .or. any(columns /= sum(a, 2))) error stop 3
  if (largest /= 4 * n + 1 .or. .not. all_positive .or. last /= n) error stop 4

  gravity = 3
  table = [(i * i, i = 1, 5)]
  !$omp target update to(gravity)
  !$omp target enter data map(always, to: table)
  !$omp target map(from: total)
  total = weight(sum(table))
  !$omp end target
  !$omp target exit data map(release: table)
  if (total /= 165) error stop 5

  allocate (scratch(-1:1), source=1d0)
  !$omp target teams distribute parallel do firstprivate(scratch) map(from: norms)
  do j = 1, n
    scratch(0) = j
    norms(j) = sum(scratch) + lbound(scratch, 1)
  end do
  if (any(norms /= [(j + 1, j = 1, n)]) .or. any(scratch /= 1)) error stop 6

  allocate (cloud(n))
  do j = 1, n, 2
    cloud(j)%neighbours = [(i, i = 1, j)]
  end do
  hits = 0
  !$omp target teams distribute parallel do map(cloud, hits)
  do j = 1, n
    if (.not. allocated(cloud(j)%neighbours)) cycle
    cloud(j)%position = sum(cloud(j)%neighbours)
    cloud(j)%neighbours(1) = -j
    !$omp atomic
    hits = hits + 1
  end do
  if (hits /= n / 2 .or. any(cloud(9)%position /= 45) .or. cloud(9)%neighbours(1) /= -9) error stop 7

  first = 1
  !$omp target map(/pair/)
  second = first + 1
  !$omp end target
  if (second /= 2) error stop 8
end program
