; target: x86_64
@_ZTV3Box = internal constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @draw] }
@holder = constant ptr @_ZTV3Box

define internal void @draw() {
  call void @maybe_in_a_library()
  call void @_ZSt9terminatev()
  ret void
}

declare void @maybe_in_a_library()
declare void @_ZSt9terminatev()
