@_ZTV3Box = internal addrspace(1) constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @area] }
@holder = addrspace(1) constant ptr addrspace(1) @_ZTV3Box
@on_host = external addrspace(1) global i32

define internal i32 @area(i1 %rare) {
  br i1 %rare, label %host, label %device
host:
  %n = load i32, ptr addrspace(1) @on_host
  br label %device
device:
  %result = phi i32 [ %n, %host ], [ 1, %0 ]
  ret i32 %result
}

; This use is left to fail the link.
define i32 @direct() {
  %n = load i32, ptr addrspace(1) @on_host
  ret i32 %n
}
