; target: x86_64
; The first lambda holds `this`, and the second a copy of the object.
%class.anon = type { ptr }
%class.anon.0 = type { { ptr } }

@.offload_maptypes = private constant [2 x i64] [i64 784, i64 784]

define void @launch(ptr %f, ptr %g) {
  %args = alloca { i32, i32, ptr, ptr, ptr, ptr }
  %bases = alloca [2 x ptr]
  %begins = alloca [2 x ptr]
  %pointer = getelementptr %class.anon, ptr %f, i32 0, i32 0
  %pointer.again = getelementptr %class.anon, ptr %f, i32 0, i32 0
  %object = getelementptr %class.anon.0, ptr %g, i32 0, i32 0
  %object.again = getelementptr %class.anon.0, ptr %g, i32 0, i32 0
  %base0 = getelementptr [2 x ptr], ptr %bases, i32 0, i32 0
  store ptr %pointer, ptr %base0
  %begin0 = getelementptr [2 x ptr], ptr %begins, i32 0, i32 0
  store ptr %pointer.again, ptr %begin0
  %base1 = getelementptr [2 x ptr], ptr %bases, i32 0, i32 1
  store ptr %object, ptr %base1
  %begin1 = getelementptr [2 x ptr], ptr %begins, i32 0, i32 1
  store ptr %object.again, ptr %begin1
  %to.bases = getelementptr i8, ptr %args, i64 8
  store ptr %bases, ptr %to.bases
  %to.begins = getelementptr i8, ptr %args, i64 16
  store ptr %begins, ptr %to.begins
  %to.types = getelementptr i8, ptr %args, i64 32
  store ptr @.offload_maptypes, ptr %to.types
  %failed = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 0, ptr null, ptr %args)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
