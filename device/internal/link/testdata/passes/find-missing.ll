; A weak symbol becomes null, and dynamic shared memory is the launch's to give.
@dynamic = external addrspace(3) global [0 x i8]

define ptr @caller() {
  store i8 1, ptr addrspace(3) @dynamic
  ret ptr @optional
}

declare extern_weak void @optional()
