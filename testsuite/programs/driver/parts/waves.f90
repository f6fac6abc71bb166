program waves
  real :: out(64)
  !$omp target teams distribute parallel do map(from: out)
  do i = 1, 64
    out(i) = sin(i / 32.0)
  end do
  if (abs(out(32) - sin(1.0)) > 1e-4) stop 1
end
