@_ZTV5Shape = addrspace(1) constant [3 x ptr] [ptr @_ZTI5Shape, ptr @_ZN5Shape4drawEv, ptr @_ZN5Shape4areaEv]
@_ZTI5Shape = external global ptr

define void @caller(ptr %shape) {
  call void @_ZN5Shape4areaEv(ptr %shape)
  ret void
}

declare void @_ZN5Shape4drawEv(ptr)
declare void @_ZN5Shape4areaEv(ptr)
