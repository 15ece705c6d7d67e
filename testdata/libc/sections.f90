! Sections with scalar subscripts, thread limits and IOSTAT=, on the device.
module checks
  use omp_lib
  implicit none
  type holder
    integer :: other
    integer, allocatable :: a(:,:,:)
  end type
contains
  subroutine expect(what, holds)
    character(*) :: what
    logical :: holds
    if (.not. holds) print *, 'wrong: ', what
  end subroutine

  subroutine dummies(shaped, sized, n, j, k)
    integer :: n, j, k, shaped(0:, 2:, :), sized(5, 0:n, 7), got(5)
    !$omp target map(to: shaped(:, 4, 3)) map(from: got)
    got = shaped(:, 4, 3)
    !$omp end target
    call expect('assumed shape', all(got == shaped(:, 4, 3)))
    !$omp target map(to: sized(:, j, k + 1)) map(from: got)
    got = sized(:, j, k + 1)
    !$omp end target
    call expect('explicit shape', all(got == sized(:, j, k + 1)))
    !$omp target map(to: sized(:, 2, 6)) map(from: got)
    got = sized(:, 2, 6)
    !$omp end target
    call expect('constant subscripts', all(got == sized(:, 2, 6)))
  end subroutine
end module

program sections
  use checks
  implicit none
  integer, allocatable, target :: a(:,:,:)
  integer, pointer :: p(:,:,:,:)
  character(3), allocatable :: words(:)
  character(3) :: word
  type(holder) :: h
  type(holder), allocatable :: many(:,:)
  integer :: i, j, k, got(5), counts(8), limit, status(2)
  logical :: on_host

  allocate(a(5, -1:4, 7), p(2, 3, 4, 5))
  a = reshape([(i, i = 1, size(a))], shape(a))
  p = reshape([(i, i = 1, size(p))], shape(p))
  h%a = a
  words = ['one', 'two', 'six', 'ten']
  j = 3
  k = 4
  !$omp target map(to: a(2:4, j, k), h%a(:, 2, k), words(3:4)) map(from: got, word, on_host)
  got = [a(2:4, j, k), h%a(1:2, 2, k)]
  word = words(4)
  on_host = omp_is_initial_device()
  !$omp end target
  call expect('device', .not. on_host)
  call expect('allocatables', all(got == [a(2:4, j, k), a(1:2, 2, k)]) .and. word == 'ten')
  call dummies(a, a, 5, j, k)
  allocate(many(4, 4))
  many(j, k)%a = a
  !$omp target map(to: many(j, k)%a(:, j, k)) map(from: got)
  got = many(j, k)%a(:, j, k)
  !$omp end target
  call expect('component of an element', all(got == a(:, j, k)))

  !$omp target enter data map(to: p)
  p(:, 2, j, k) = -1
  p(1, 1, 2, 5) = -1
  p(1, 3, 1, 2) = -1
  !$omp target update to(p(:, 2, j, k), p(1, 1, 2, 5))
  !$omp target update to(p(1:1, 3, 1, 2:2)) nowait
  !$omp taskwait
  !$omp target map(from: i)
  i = count(p == -1)
  !$omp end target
  call expect('update', i == 4)
  !$omp target map(to: a(:, j, k)) map(from: got) nowait
  got = a(:, j, k)
  !$omp end target
  !$omp taskwait
  call expect('nowait', all(got == a(:, j, k)))

  !$omp target teams distribute parallel do thread_limit(2) num_threads(8) map(from: counts)
  do i = 1, 8
    counts(i) = omp_get_num_threads()
  end do
  call expect('constant limit', maxval(counts) == 2)
  !$omp target teams num_teams(1) thread_limit(j) map(from: counts, limit)
  !$omp parallel num_threads(8)
  if (omp_get_thread_num() == 0) counts(1) = omp_get_num_threads()
  if (omp_get_thread_num() == 0) limit = omp_get_thread_limit()
  !$omp end parallel
  !$omp end target teams
  call expect('variable limit', counts(1) == 3 .and. limit == 3)
  call expect('the limit of the host', omp_get_thread_limit() > 3)

  open(10, file='/dev/null', action='read')
  write(10, *, iostat=k) 1
  !$omp target map(from: status)
  write(10, *, iostat=status(1)) 1
  write(*, '(a)', iostat=status(2)) 'written'
  !$omp end target
  call expect('iostat', k /= 0 .and. all(status == [k, 0]))
end program
