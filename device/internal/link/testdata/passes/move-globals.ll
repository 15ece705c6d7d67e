@generic = global i32 1
@shared = addrspace(3) global i32 poison

define i32 @read() {
  %x = load i32, ptr @generic
  ret i32 %x
}
