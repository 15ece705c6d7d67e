; before: find-roots
; Of the host's class, only the function with the call's place and type stays.
@_ZTV3Box = weak_odr addrspace(1) constant { [5 x ptr] } { [5 x ptr] [ptr null, ptr null, ptr @other_place, ptr @area, ptr @draw] }

define amdgpu_kernel void @kernel(ptr %shape) {
  %vtable = load ptr, ptr %shape
  %vfn = getelementptr ptr, ptr %vtable, i64 1
  %fn = load ptr, ptr %vfn
  %area = call i32 %fn(ptr %shape)
  ret void
}

declare i32 @other_place(ptr)
declare i32 @area(ptr)
declare void @draw(ptr)
