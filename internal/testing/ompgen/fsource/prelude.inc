! What random programs share.
module prelude
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc, c_null_ptr, c_ptr
  use omp_lib
  implicit none
  integer(8), parameter :: word = 4294967295_8
contains
  integer(8) function printed(value)
    !$omp declare target
    integer(8), value :: value
    print '(i0)', value
    printed = 2
    do while (value >= 10)
      value = value / 10
      printed = printed + 1
    end do
  end function

  type(c_ptr) function passed(address)
    !$omp declare target
    type(c_ptr), intent(in) :: address
    passed = address
  end function

  subroutine set_lock(lock)
    !$omp declare target
    integer(omp_lock_kind) :: lock
    call omp_set_lock(lock)
  end subroutine

  subroutine unset_lock(lock)
    !$omp declare target
    integer(omp_lock_kind) :: lock
    call omp_unset_lock(lock)
  end subroutine

  subroutine set_nest_lock(lock)
    !$omp declare target
    integer(omp_nest_lock_kind) :: lock
    call omp_set_nest_lock(lock)
    call omp_set_nest_lock(lock)
  end subroutine

  subroutine unset_nest_lock(lock)
    !$omp declare target
    integer(omp_nest_lock_kind) :: lock
    call omp_unset_nest_lock(lock)
    call omp_unset_nest_lock(lock)
  end subroutine

  subroutine show(id, bytes)
    integer, intent(in) :: id
    integer(1), intent(in) :: bytes(:)
    character(*), parameter :: hex = '0123456789abcdef'
    character(8) :: text
    integer(8) :: hash
    integer :: i
    hash = 2166136261_8
    do i = 1, size(bytes)
      hash = iand(ieor(hash, iand(int(bytes(i), 8), 255_8)) * 16777619, word)
    end do
    do i = 1, 8
      text(i:i) = hex(ibits(hash, 32 - 4 * i, 4) + 1:)
    end do
    print '(a, i0, 1x, a)', 'v', id, text
  end subroutine

  subroutine mark(text)
    character(*), intent(in) :: text
    flush (6)
    print '(a)', text
    flush (6)
  end subroutine
