subroutine report() bind(c)
  use omp_lib
  integer :: i, total, counts(3)
  logical :: initial
  complex :: z
  total = 0
  counts = 0
  z = (0, 2)
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, 300
    total = total + i
  end do
  !$omp target parallel do reduction(+: counts)
  do i = 1, 100
    counts(mod(i, 3) + 1) = counts(mod(i, 3) + 1) + 1
  end do
  !$omp target map(z, initial)
  z = sqrt(z)
  initial = omp_is_initial_device()
  !$omp end target
  print '(6(i0,1x),l1)', total, counts, nint(z%re), nint(z%im), initial
end subroutine
