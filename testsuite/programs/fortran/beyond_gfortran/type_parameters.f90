! Parameterised derived types, across a module file and in a kernel.
! sources: ../parts/matrices.f90
program type_parameters
  use matrices, only: matrix, labelled, unit_matrix
  implicit none
  type :: node(k)
    integer, kind :: k = 2
    integer(k) :: value = k
    type(node(k)), pointer :: next => null()
  end type
  type(matrix) :: usual
  type(matrix(8, n=3)) :: fine
  type(labelled(8, 3, letters=4)) :: named
  type(matrix(n=5)) :: row(4)
  class(matrix(8, 3)), allocatable :: any_fine
  type(node(8)), target :: head, tail
  integer :: i

  if (usual%k /= 4 .or. kind(usual%cells) /= 4 .or. any(shape(usual%cells) /= 2)) error stop 1
  fine = unit_matrix()
  if (fine%n /= 3 .or. kind(fine%cells) /= 8 .or. fine%trace() /= 3) error stop 2
  usual = matrix(reshape([1, 2, 3, 4], [2, 2]))
  if (usual%trace() /= 5) error stop 3
  named = labelled(8, 3, 4)(cells=2d0, label='two and more')
  allocate (any_fine, source=named)
  select type (any_fine)
  type is (labelled(8, 3, 4))
    if (any_fine%label /= 'two' .or. any_fine%trace() /= 6 .or. any_fine%letters /= 4) error stop 4
  class default
    error stop 5
  end select
  head%next => tail
  if (head%next%value /= 8 .or. kind(head%next%value) /= 8) error stop 6

  !$omp target teams distribute parallel do map(from: row)
  do i = 1, 4
    row(i)%cells = i * row(i)%n
  end do
  if (sum(row(3)%cells) /= 375) error stop 7
end program
