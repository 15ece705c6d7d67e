; target: x86_64
; The descriptor gets no stride.
%struct.descriptor_dim = type { i64, i64, i64 }

declare i64 @offcc.dimension(i64, i64, i64)

define void @update(i64 %n, i64 %bytes) {
  %dims = alloca [2 x %struct.descriptor_dim]
  %length = call i64 @offcc.dimension(i64 %n, i64 %bytes, i64 4)
  %count = getelementptr i8, ptr %dims, i64 8
  store i64 %length, ptr %count
  ret void
}
