; target: sm_90
@_ZGVZ1fvE1x = internal global i8 0

define ptr @_Z1fv() {
  ret ptr @_ZGVZ1fvE1x
}
