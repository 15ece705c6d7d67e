; Each kernel's name starts with its mode.
target triple = "x86_64-pc-linux-gnu"

@global = global i64 0

define void @spmd_that_reads(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %x = alloca i32
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @reader, ptr %x)
  ret void
}

define void @spmd_with_barriers(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %n = load i32, ptr %mapped
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @writer, ptr %mapped)
  ret void
}

define void @generic_since_it_writes(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %x = alloca i32
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @writer, ptr %x)
  ret void
}

define void @generic_for_its_store(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  store i32 1, ptr %mapped
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @reader, ptr %mapped)
  ret void
}

define void @generic_for_its_atomic(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %n = load atomic i32, ptr %mapped monotonic, align 4
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @reader, ptr %mapped)
  ret void
}

define void @generic_for_its_mask(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %raw = alloca i64
  %x = call ptr @llvm.ptrmask.p0.i64(ptr %raw, i64 -8)
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @writer, ptr %x)
  ret void
}

define void @generic_for_its_integer(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %x = alloca i32
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @leaker, ptr %x)
  ret void
}

define internal void @reader(ptr %gtid, ptr %bound, ptr %x) {
  %value = load i32, ptr %x
  ret void
}

define internal void @writer(ptr %gtid, ptr %bound, ptr %x) {
  store i32 1, ptr %x
  ret void
}

define internal void @leaker(ptr %gtid, ptr %bound, ptr %x) {
  %bits = ptrtoint ptr %x to i64
  %less = sub i64 %bits, 4
  store i64 %less, ptr @global
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
